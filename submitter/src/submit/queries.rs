//! The queries of one submission.

use std::sync::Arc;

use ash::vk::{self, QueryPipelineStatisticFlags as Statistic};

use crate::device::Owned;
use crate::error::During;
use crate::{Device, Fault, Result};

const POOL_SIZE: u32 = 256;

/// The samples that passed the tests while queries with one tag were counting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueryResult {
    /// What `Encoder::begin_query` was given.
    pub tag: u32,
    /// Host samples.
    pub samples: u64,
}

/// Counts of the GPU's work, helpers included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PipelineStatistics {
    /// Primitives that were assembled.
    pub primitives: u64,
    /// Runs of vertex shaders.
    pub vertex_invocations: u64,
    /// Runs of fragment shaders.
    pub fragment_invocations: u64,
    /// Runs of compute shaders.
    pub compute_invocations: u64,
}

struct Pool {
    pool: Owned<vk::QueryPool>,
    size: u32,
}

impl Pool {
    fn new(device: &Arc<Device>, kind: vk::QueryType, size: u32) -> Result<Self> {
        let mut info = vk::QueryPoolCreateInfo::default().query_type(kind).query_count(size);
        if kind == vk::QueryType::PIPELINE_STATISTICS {
            info.pipeline_statistics = Statistic::INPUT_ASSEMBLY_PRIMITIVES
                | Statistic::VERTEX_SHADER_INVOCATIONS
                | Statistic::FRAGMENT_SHADER_INVOCATIONS
                | Statistic::COMPUTE_SHADER_INVOCATIONS;
        }
        let pool = Owned::create(device, Fault::QueryMemory, "creating a query pool", |raw| {
            // SAFETY: callers ask only for the kinds that are enabled.
            unsafe { raw.create_query_pool(&info, None) }
        })?;
        Ok(Self { pool, size })
    }

    /// Reads the first queries, whose submission is complete.
    fn read<T>(&self, results: &mut [T]) -> Result<()> {
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: each of these queries has ended, and `T` is the 64-bit words of one result.
        unsafe { self.pool.device.raw().get_query_pool_results(self.pool.raw, 0, results, flags) }
            .during("reading queries")
    }
}

pub(super) struct Queries {
    device: Arc<Device>,
    timestamps: Option<Pool>,
    statistics: Option<Pool>,
    occlusion: Vec<Pool>,
    results: Vec<QueryResult>,
}

impl Queries {
    pub fn new(device: &Arc<Device>, statistics: bool) -> Result<Self> {
        let on = device.capabilities();
        let pool = |on: bool, kind, size| on.then(|| Pool::new(device, kind, size)).transpose();
        let statistics = statistics && on.pipeline_statistics;
        Ok(Self {
            device: device.clone(),
            timestamps: pool(on.timestamps, vk::QueryType::TIMESTAMP, 2)?,
            statistics: pool(statistics, vk::QueryType::PIPELINE_STATISTICS, 1)?,
            occlusion: Vec::new(),
            results: Vec::new(),
        })
    }

    /// Starts a submission that has an occlusion query for each of `tags`.
    pub fn begin(&mut self, commands: vk::CommandBuffer, tags: &[u32]) -> Result<()> {
        self.results.clear();
        self.results.extend(tags.iter().map(|&tag| QueryResult { tag, samples: 0 }));
        let pools = tags.len().div_ceil(POOL_SIZE as usize);
        while self.occlusion.len() < pools {
            self.occlusion.push(Pool::new(&self.device, vk::QueryType::OCCLUSION, POOL_SIZE)?);
        }
        let device = self.device.raw();
        // SAFETY: the buffer is recording outside a rendering, and each query is reset before use.
        unsafe {
            for it in self.occlusion[..pools].iter().chain(&self.timestamps).chain(&self.statistics)
            {
                device.cmd_reset_query_pool(commands, it.pool.raw, 0, it.size);
            }
            if let Some(it) = &self.timestamps {
                device.cmd_write_timestamp2(
                    commands,
                    vk::PipelineStageFlags2::TOP_OF_PIPE,
                    it.pool.raw,
                    0,
                );
            }
            if let Some(it) = &self.statistics {
                device.cmd_begin_query(commands, it.pool.raw, 0, vk::QueryControlFlags::empty());
            }
        }
        Ok(())
    }

    pub fn end(&self, commands: vk::CommandBuffer) {
        let device = self.device.raw();
        // SAFETY: the buffer is the one that `begin` was given, outside a rendering again.
        unsafe {
            if let Some(it) = &self.statistics {
                device.cmd_end_query(commands, it.pool.raw, 0);
            }
            if let Some(it) = &self.timestamps {
                device.cmd_write_timestamp2(
                    commands,
                    vk::PipelineStageFlags2::ALL_COMMANDS,
                    it.pool.raw,
                    1,
                );
            }
        }
    }

    /// The pool of an occlusion query, and its number there.
    pub fn place(&self, query: u32) -> (vk::QueryPool, u32) {
        (self.occlusion[(query / POOL_SIZE) as usize].pool.raw, query % POOL_SIZE)
    }

    pub fn occlusion(&mut self) -> Result<&[QueryResult]> {
        let mut samples = [0_u64; POOL_SIZE as usize];
        for (pool, results) in self.occlusion.iter().zip(self.results.chunks_mut(samples.len())) {
            pool.read(&mut samples[..results.len()])?;
            results.iter_mut().zip(&samples).for_each(|(result, &count)| result.samples = count);
        }
        Ok(&self.results)
    }

    pub fn gpu_ns(&self) -> Result<u64> {
        let Some(pool) = &self.timestamps else { return Ok(0) };
        let mut times = [0_u64; 2];
        pool.read(&mut times)?;
        let valid = !u64::MAX.unbounded_shl(self.device.capabilities().timestamp_bits);
        let ticks = times[1].wrapping_sub(times[0]) & valid;
        // A clock that went back is no measurement.
        let ticks = if ticks > valid / 2 { 0 } else { ticks };
        Ok((ticks as f64 * f64::from(self.device.limits().timestamp_period)) as u64)
    }

    pub fn add_statistics(&self, sum: &mut PipelineStatistics) -> Result<()> {
        let Some(pool) = &self.statistics else { return Ok(()) };
        let mut counts = [[0_u64; 4]];
        pool.read(&mut counts)?;
        let [[primitives, vertices, fragments, computes]] = counts;
        sum.primitives += primitives;
        sum.vertex_invocations += vertices;
        sum.fragment_invocations += fragments;
        sum.compute_invocations += computes;
        Ok(())
    }
}
