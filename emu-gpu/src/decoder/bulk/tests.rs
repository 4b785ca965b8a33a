use super::*;
use crate::registers::index::FLOAT_CONSTANTS;

/// Runs of every length up to a few vectors, from every lane, of which few values change.
fn runs() -> impl Iterator<Item = (u32, Vec<u32>)> {
    let mut rng = fastrand::Rng::with_seed(1);
    let shapes = (0..8).flat_map(|lane| (1..=40).map(move |length| (lane, length)));
    shapes.map(move |(lane, length)| {
        let mut value = |_| if rng.u32(..12) == 0 { 1 << rng.u32(..32) } else { 0x0102_0304 };
        (FLOAT_CONSTANTS + lane, (0..length).map(&mut value).collect())
    })
}

/// The changes that `work` makes, which must be the same on the fastest path and the portable one.
fn on_both_paths(work: impl Fn(Bulk, &mut [u32], &mut Vec<RegisterChange>)) -> Vec<RegisterChange> {
    let [fast, portable] = [Bulk::detect(), Bulk::PORTABLE].map(|bulk| {
        let (mut registers, mut changes) = (vec![0; 1 << 15], Vec::new());
        work(bulk, &mut registers, &mut changes);
        (registers, changes)
    });
    assert!(fast == portable);
    fast.1
}

#[test]
fn runs_change_the_same_registers_on_every_path() {
    let changes = on_both_paths(|bulk, registers, changes| {
        runs().for_each(|(first, values)| {
            bulk.write_run(registers, changes, first as usize, &values)
        });
    });
    assert!(changes.len() > runs().count());
}

#[test]
fn packets_change_the_same_registers_on_every_path_wherever_the_words_end() {
    let packets = runs().flat_map(|(first, values)| {
        let fillers = vec![Header::FILLER.0.to_be(); values.len() % 3];
        [Header::registers(first, values.len()).0.to_be()].into_iter().chain(values).chain(fillers)
    });
    let words: Vec<_> = packets.collect();
    for (end, limit) in (0..100).chain([words.len()]).flat_map(|end| [(end, 5), (end, 10_000)]) {
        let changes = on_both_paths(|bulk, registers, changes| {
            registers[0] = bulk.write_packets(registers, changes, limit, &words[..end]) as u32;
        });
        assert_eq!(changes.is_empty(), end < 2);
    }
}

#[test]
fn a_difference_in_any_word_is_found_on_every_path() {
    let zeros = GuestMemory::allocate().unwrap();
    for (len, place) in (0..50).flat_map(|len| (0..=len).map(move |place| (len, place))) {
        let words = Vec::from_iter((0..len).map(|n| u32::from(n == place)));
        let holds = [Bulk::detect(), Bulk::PORTABLE].map(|bulk| bulk.holds(&zeros, 4, &words));
        assert_eq!(holds, [place == len; 2]);
    }
}

#[test]
#[cfg(target_arch = "aarch64")]
fn arm_uses_neon() {
    assert_ne!(Bulk::detect(), Bulk::PORTABLE);
}
