//! The bytes of a trace, streamed, so that a bad file is refused before it is inflated.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::{MAX_TRACE_BYTES, TraceError};

const BUFFER_BYTES: usize = 256 << 10;

/// Counts what it reads, stops at the limit, and fails with [`TraceError::CutShort`] at the end.
pub(super) struct Input<'a> {
    reader: BufReader<Box<dyn Read + 'a>>,
    offset: u64,
}

impl<'a> Input<'a> {
    pub(super) fn new(source: &'a mut dyn Read) -> Result<Self, TraceError> {
        let mut magic = Vec::new();
        source.take(4).read_to_end(&mut magic)?;
        // A zstd frame, or one of the skippable frames that parallel compressors put first.
        let is_zstd =
            matches!(magic[..], [0x28, 0xB5, 0x2F, 0xFD] | [0x50..=0x5F, 0x2A, 0x4D, 0x18]);
        let whole = Cursor::new(magic).chain(source);
        let reader: Box<dyn Read> = if is_zstd {
            let source = BufReader::with_capacity(BUFFER_BYTES, whole);
            Box::new(Zstd { source, frame: FrameDecoder::new() })
        } else {
            Box::new(whole)
        };
        Ok(Self { reader: BufReader::with_capacity(BUFFER_BYTES, reader), offset: 0 })
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    pub(super) fn is_at_end(&mut self) -> Result<bool, TraceError> {
        Ok(self.reader.fill_buf().map_err(explain)?.is_empty())
    }

    #[inline]
    fn count(&mut self, bytes: u64) -> Result<(), TraceError> {
        self.offset += bytes;
        if self.offset > MAX_TRACE_BYTES { Err(TraceError::TooLarge) } else { Ok(()) }
    }

    #[inline]
    pub(super) fn fill(&mut self, bytes: &mut [u8]) -> Result<(), TraceError> {
        self.count(bytes.len() as u64)?;
        self.reader.read_exact(bytes).map_err(explain)
    }

    #[inline]
    pub(super) fn words<const N: usize>(&mut self) -> Result<[u32; N], TraceError> {
        let mut words = [0u32; N];
        self.fill(bytemuck::cast_slice_mut(&mut words))?;
        Ok(words.map(u32::from_le))
    }

    /// Reads `len` bytes, allocating only as they arrive.
    pub(super) fn bytes(&mut self, len: usize) -> Result<Vec<u8>, TraceError> {
        let mut bytes = Vec::new();
        while bytes.len() < len {
            let start = bytes.len();
            let step = (len - start).min(start.max(BUFFER_BYTES));
            bytes.try_reserve_exact(step)?;
            bytes.resize(start + step, 0);
            self.fill(&mut bytes[start..])?;
        }
        Ok(bytes)
    }

    #[inline]
    pub(super) fn skip(&mut self, len: u64) -> Result<(), TraceError> {
        self.count(len)?;
        let mut skipped = (&mut self.reader).take(len);
        if len == 0 || io::copy(&mut skipped, &mut io::sink()).map_err(explain)? == len {
            Ok(())
        } else {
            Err(TraceError::CutShort)
        }
    }
}

fn explain(error: io::Error) -> TraceError {
    if error.kind() == ErrorKind::UnexpectedEof {
        return TraceError::CutShort;
    }
    error.downcast().unwrap_or_else(TraceError::Io)
}

/// Reads any number of zstd frames as one stream.
struct Zstd<R> {
    source: R,
    frame: FrameDecoder,
}

impl<R: BufRead> Zstd<R> {
    fn start_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.source) {
            Ok(()) if self.frame.content_size() > MAX_TRACE_BYTES => {
                Err(io::Error::other(TraceError::TooLarge))
            }
            Ok(()) => Ok(()),
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length,
                ..
            })) => io::copy(&mut (&mut self.source).take(length.into()), &mut io::sink()).map(drop),
            Err(error) => Err(self.explain(&error)),
        }
    }

    fn explain(&mut self, error: &FrameDecoderError) -> io::Error {
        let causes = std::iter::successors(Some(error as &dyn std::error::Error), |e| e.source());
        let mut failed_reads = causes.filter_map(|cause| cause.downcast_ref::<io::Error>());
        if failed_reads.any(|cause| cause.kind() == ErrorKind::UnexpectedEof) {
            return ErrorKind::UnexpectedEof.into();
        }
        io::Error::other(TraceError::Zstd(error.to_string().replace('\n', " ")))
    }
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let strategy = BlockDecodingStrategy::UptoBlocks(1);
                let decoded = self.frame.decode_blocks(&mut self.source, strategy);
                decoded.map_err(|error| self.explain(&error))?;
            } else if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.start_frame()?;
            }
        }
        let count = self.frame.read(bytes)?;
        let is_drained = self.frame.is_finished() && self.frame.can_collect() == 0;
        match self.frame.get_checksum_from_data() {
            Some(stored) if is_drained && Some(stored) != self.frame.get_calculated_checksum() => {
                Err(io::Error::other(TraceError::Zstd("its checksum is wrong".into())))
            }
            _ => Ok(count),
        }
    }
}
