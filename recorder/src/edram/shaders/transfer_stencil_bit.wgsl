// A transfer of one bit of stencil, which the pipeline sets in the samples that are left.

@fragment
fn main(fragment: Fragment) {
    if (u32(transferred(fragment).y) & transfer.stencil_bit) == 0u {
        discard;
    }
}
