// Copies one plane of some tiles to a snapshot. The view is 8_8_8_8 and one tile wide, so its
// pixels are the snapshot's words in order.

struct Snapshot {
    tile_source: TileSource,
    plane_x: u32,
    plane_y: u32,
}

var<immediate> snapshot: Snapshot;
@group(0) @binding(MEMORY_BINDING) var<storage, read_write> words: array<u32>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = Sample(id.xy, 0u, vec2(snapshot.plane_x, snapshot.plane_y));
    let row = snapshot.tile_source.view_base * TILE.y + id.y;
    words[row * TILE.x + id.x] = read_words(snapshot.tile_source, at).x;
}
