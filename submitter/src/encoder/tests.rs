//! Hazards and their barriers, without a device.

use ash::vk::{self, Handle, ImageLayout as Layout, PipelineStageFlags2 as Stage};

use super::access::ImageUse::{ColorTarget, CopySource, Sampled, SampledByVertices, Storage};
use super::access::{Access, Accesses, BufferAccess, ImageAccess, ImageUse, Parts, User};
use super::barriers::Barriers;
use super::ranges::{Bytes, RangeSet};
use super::sampling::SampledImage;
use crate::resource::ImageKey;
use crate::stream::Stream;

#[derive(Default)]
struct Bench {
    barriers: Barriers,
    stream: Stream,
}

impl Bench {
    fn buffer(&mut self, buffer: u64, range: std::ops::Range<u64>, access: Access) -> bool {
        self.used_by(User::Copy, Bytes { buffer, start: range.start, end: range.end }, access)
    }

    fn used_by(&mut self, user: User, bytes: Bytes, access: Access) -> bool {
        let buffers = vec![BufferAccess { bytes, access, user }];
        self.barriers.admit(&Accesses { images: Vec::new(), buffers }, &mut self.stream)
    }

    fn hoist(&mut self, start: u64, end: u64) -> bool {
        let bytes = Bytes { buffer: 1, start, end };
        let write = BufferAccess { bytes, access: Access::Write, user: User::Copy };
        self.barriers.hoist(&write, Default::default(), Default::default(), &mut self.stream)
    }

    fn images(&mut self, images: &[ImageAccess]) -> bool {
        let work = Accesses { images: images.to_vec(), buffers: Vec::new() };
        self.barriers.admit(&work, &mut self.stream)
    }

    /// For each barrier, its images and their old and new layouts.
    fn transitions(&self) -> Vec<Vec<(u64, Layout, Layout)>> {
        let one =
            |it: &vk::ImageMemoryBarrier2<'_>| (it.image.as_raw(), it.old_layout, it.new_layout);
        let all = &self.stream.image_barriers;
        self.stream.barriers.iter().map(|it| it.images.of(all).iter().map(one).collect()).collect()
    }
}

fn image(id: u64, usage: ImageUse) -> ImageAccess {
    let (raw, aspects) = (vk::Image::from_raw(id), vk::ImageAspectFlags::COLOR);
    ImageAccess {
        image: ImageKey { raw, id, index: id as u32 % 8, aspects, sample_pattern: None },
        usage,
        parts: Parts::ALL,
    }
}

fn level(id: u64, level: u32, layer: u32) -> ImageAccess {
    ImageAccess { parts: Parts::new(level, 1, layer, 1), ..image(id, Storage) }
}

#[test]
fn buffers_conflict_only_where_a_write_overlaps() {
    let mut bench = Bench::default();
    assert!(!bench.buffer(1, 0..16, Access::Write));
    assert!(!bench.buffer(1, 16..32, Access::Write));
    assert!(!bench.buffer(2, 0..16, Access::Read));
    assert!(!bench.buffer(2, 0..16, Access::Read));
    assert!(bench.buffer(1, 31..40, Access::Read), "read after write");
    assert!(!bench.buffer(1, 0..16, Access::Read), "that barrier covered the first write too");
    assert!(bench.buffer(1, 8..9, Access::Write), "write after read");
    assert!(bench.buffer(1, 8..9, Access::Write), "write after write");
}

#[test]
fn an_upload_joins_the_batch_before_unless_either_batch_uses_its_bytes() {
    let mut bench = Bench::default();
    assert!(!bench.hoist(0, 4), "there is no barrier to go ahead of");
    bench.buffer(1, 0..4, Access::Read);
    assert!(bench.images(&[image(1, Storage)]));
    bench.buffer(1, 4..8, Access::Read);
    assert!(!bench.hoist(0, 4) && !bench.hoist(4, 8));
    assert!(bench.hoist(8, 12));
    assert!(!bench.hoist(8, 12));
    assert!(!bench.buffer(1, 8..12, Access::Read));
    let memory = bench.stream.barriers[0].after_writes.unwrap();
    assert_eq!(memory.src_access_mask, vk::AccessFlags2::TRANSFER_WRITE);
}

#[test]
fn a_write_after_reads_flushes_no_cache() {
    let mut bench = Bench::default();
    bench.buffer(1, 0..4, Access::Read);
    bench.buffer(1, 0..4, Access::Write);
    let memory = bench.stream.barriers[0].after_reads.unwrap();
    assert_eq!(memory.src_stage_mask, vk::PipelineStageFlags2::TRANSFER);
    assert_eq!(memory.src_access_mask, vk::AccessFlags2::NONE);
}

#[test]
fn draws_wait_for_earlier_reads_only_when_they_write() {
    let mut bench = Bench::default();
    let [first, second] = [1, 2].map(|buffer| Bytes { buffer, start: 0, end: 4 });
    let draws_wait = |bench: &Bench| {
        bench.stream.barriers[0].after_reads.unwrap().dst_stage_mask.contains(Stage::VERTEX_SHADER)
    };
    bench.used_by(User::Draw, first, Access::Read);
    bench.used_by(User::Draw, second, Access::Read);
    assert!(bench.used_by(User::Dispatch, first, Access::Write));
    assert!(!draws_wait(&bench) && bench.stream.barriers[0].after_writes.is_none());
    assert!(!bench.used_by(User::Draw, second, Access::Write));
    assert!(draws_wait(&bench));
}

#[test]
fn vertices_wait_only_for_the_images_that_they_sample() {
    let mut bench = Bench::default();
    let vertices_wait = |bench: &Bench| {
        bench.stream.image_barriers.last().unwrap().dst_stage_mask.contains(Stage::VERTEX_SHADER)
    };
    bench.images(&[image(1, ColorTarget)]);
    assert!(bench.images(&[image(1, Sampled)]) && !vertices_wait(&bench));
    assert!(bench.images(&[image(1, SampledByVertices)]) && vertices_wait(&bench));
    assert!(!bench.images(&[image(1, Sampled)]) && !bench.images(&[image(1, SampledByVertices)]));
    assert!(bench.images(&[image(1, ColorTarget)]));
    let readers = bench.stream.image_barriers.last().unwrap().src_stage_mask;
    assert!(readers.contains(Stage::VERTEX_SHADER | Stage::FRAGMENT_SHADER));
}

#[test]
fn idle_images_join_the_last_barrier() {
    let mut bench = Bench::default();
    assert!(bench.images(&[image(1, Storage)]));
    assert!(!bench.images(&[image(2, Storage)]));
    assert!(bench.images(&[image(1, Sampled), image(3, ColorTarget)]));
    assert!(!bench.images(&[image(2, Sampled)]));
    assert!(!bench.images(&[image(1, Sampled)]));
    let (new, read) = (Layout::UNDEFINED, Layout::SHADER_READ_ONLY_OPTIMAL);
    let expected = [
        vec![(1, new, Layout::GENERAL), (2, new, Layout::GENERAL)],
        vec![
            (1, Layout::GENERAL, read),
            (3, new, Layout::COLOR_ATTACHMENT_OPTIMAL),
            (2, Layout::GENERAL, read),
        ],
    ];
    assert_eq!(bench.transitions(), expected);
}

#[test]
fn a_transition_never_moves_ahead_of_a_use() {
    let mut bench = Bench::default();
    bench.images(&[image(1, Sampled)]);
    bench.images(&[image(2, Storage)]);
    assert!(bench.images(&[image(2, Storage)]));
    assert!(!bench.images(&[image(1, Sampled)]));
    assert!(bench.images(&[image(1, CopySource)]));
}

#[test]
fn an_image_that_is_sampled_again_holds_back_a_write_in_the_same_batch_only() {
    let (mut bench, sampled) = (Bench::default(), SampledImage::at(1));
    let sample_again = |bench: &mut Bench| {
        let was_enough = bench.barriers.hazards.samplings.note(sampled);
        bench.barriers.hazards.samplings.end_rendering();
        was_enough
    };
    bench.images(&[image(1, Storage)]);
    assert!(!sample_again(&mut bench), "it has another layout");
    for is_in_the_same_batch in [false, true] {
        bench.images(&[image(1, Sampled), image(2, Storage)]);
        assert!(sample_again(&mut bench));
        assert!(bench.images(&[image(2, Storage)]));
        assert!(!is_in_the_same_batch || sample_again(&mut bench));
        assert_eq!(bench.images(&[image(1, Storage)]), is_in_the_same_batch);
        assert!(!sample_again(&mut bench));
    }
}

#[test]
fn levels_and_layers_are_written_side_by_side() {
    let mut bench = Bench::default();
    assert!(bench.images(&[level(1, 0, 0)]));
    assert!(!bench.images(&[level(1, 1, 0)]));
    assert!(!bench.images(&[level(1, 0, 1)]));
    assert!(bench.images(&[level(1, 2, 0), level(1, 1, 0)]));
    assert_eq!(bench.transitions()[1].len(), 1);
    assert!(bench.images(&[level(1, 1, 0)]));
}

#[test]
fn a_new_image_with_an_old_index_starts_undefined() {
    let mut bench = Bench::default();
    bench.images(&[image(1, Sampled)]);
    bench.images(&[image(9, Sampled)]);
    assert_eq!(bench.transitions()[0][1].1, Layout::UNDEFINED);
}

#[test]
fn hazards_cross_streams() {
    let mut bench = Bench::default();
    bench.buffer(1, 0..4, Access::Write);
    bench.images(&[image(1, Storage)]);
    bench.buffer(1, 0..4, Access::Write);
    bench.stream.clear();
    assert!(bench.buffer(1, 0..4, Access::Read));
    bench.stream.clear();
    assert!(bench.images(&[image(1, Sampled)]), "this stream has no barrier to join");
}

#[test]
fn a_range_set_agrees_with_a_plain_list() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut range = || {
        let start = random.u64(0..300);
        Bytes { buffer: random.u64(0..3), start, end: start + random.u64(1..12) }
    };
    for _ in 0..50 {
        let (mut set, mut list) = (RangeSet::default(), Vec::new());
        for _ in 0..80 {
            let (added, asked) = (range(), range());
            set.insert(added);
            list.push(added);
            assert_eq!(set.overlaps(asked), list.iter().any(|it| it.overlaps(asked)));
        }
    }
}
