//! Type-3 packets: which words each one takes, and who handles it.

use super::visibility::QueryToken;
use super::{Break, Decoder};
use crate::memory::ADDRESS_MASK;
use crate::pm4::{self, Header, Kind, Opcode};
use crate::record::Record;
use crate::warnings::Warning;

/// Why a command did not simply run.
pub(super) enum Exit {
    Break(Break),
    /// The packet is skipped; the text completes "which ...".
    Malformed(&'static str),
}

/// The first `N` words of a body in the host's byte order, and the rest as they are.
#[inline]
pub(super) fn split<const N: usize>(body: &[u32]) -> Result<([u32; N], &[u32]), Exit> {
    let (words, rest) = body.split_first_chunk::<N>().ok_or(Exit::Malformed("is too short"))?;
    Ok((std::array::from_fn(|at| u32::from_be(words[at])), rest))
}

#[inline]
fn fields<const N: usize>(body: &[u32]) -> Result<[u32; N], Exit> {
    Ok(split(body)?.0)
}

fn with_half(bins: u64, shift: u32, [half]: [u32; 1]) -> u64 {
    bins & !(0xFFFF_FFFF << shift) | u64::from(half) << shift
}

fn join([low, high]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

impl Decoder {
    #[inline(always)]
    pub(super) fn run_command(&mut self, header: Header, body: &[u32]) -> Result<(), Break> {
        let Kind::Command { opcode, predicated } = header.kind() else { return Ok(()) };
        if predicated && self.state.bin_mask & self.state.bin_select == 0 {
            return Ok(());
        }
        let Ok(opcode) = opcode else {
            self.warnings.raise(Warning::UnknownPacket, move || {
                format!("skipped a packet with the unknown {header}")
            });
            return Ok(());
        };
        match self.dispatch(header, opcode, body) {
            Ok(()) => {}
            Err(Exit::Break(end)) => return Err(end),
            Err(Exit::Malformed(fault)) => {
                self.warnings.raise(Warning::MalformedPacket, move || {
                    format!("skipped a {opcode:?} packet, which {fault}")
                })
            }
        }
        Ok(())
    }

    fn select_bins(&mut self, bins: u64) {
        if std::mem::replace(&mut self.state.bin_select, bins) != bins {
            self.batch.records.push(Record::BinSelect { is_band: bins as u32 != u32::MAX });
        }
    }

    /// The console stores one word, and reads any that follow as packets.
    #[inline(never)]
    fn memory_write(&mut self, body: &[u32]) -> Result<(), Exit> {
        let ([address, value], mut rest) = split(body)?;
        self.store(address, [value]);
        while let Some((header, packet)) = pm4::packets(rest).next()
            && !header.is_command()
        {
            self.write_registers_of(header, &packet[1..]);
            rest = &rest[packet.len()..];
        }
        if !rest.is_empty() {
            self.warnings.raise(Warning::MalformedPacket, || {
                "skipped the end of a MemWrite packet, which stores only one word".into()
            });
        }
        Ok(())
    }

    #[inline(always)]
    fn dispatch(&mut self, header: Header, opcode: Opcode, body: &[u32]) -> Result<(), Exit> {
        use Opcode::*;
        match opcode {
            DrawIndx => {
                let ([token], body) = split(body)?;
                self.draw(token.into(), body)?;
            }
            DrawIndx2 => self.draw(QueryToken::new(), body)?,
            ImLoad => self.load_shader(fields(body)?)?,
            ImLoadImmediate => self.load_shader_immediate(body)?,
            Swap if header.is_swap() => self.swap(fields(body)?)?,
            Swap => return Err(Exit::Malformed("is predicated")),

            SetConstant => self.set_constants(body)?,
            SetConstant2 | SetShaderConstants => {
                let ([first], values) = split(body)?;
                self.write_run(first & 0xFFFF, values);
            }
            LoadAluConstant => self.load_constants(fields(body)?)?,
            RegRmw => self.read_modify_write(fields(body)?),

            IndirectBuffer | IndirectBufferPfd => {
                let [address, words] = fields(body)?;
                let buffer = super::IndirectBuffer {
                    address: address & ADDRESS_MASK & !3,
                    words: words & super::MAX_BUFFER_WORDS,
                };
                return Err(Exit::Break(Break::IndirectBuffer(buffer)));
            }
            SetBinMask => self.state.bin_mask = join(fields(body)?),
            SetBinMaskLo => self.state.bin_mask = with_half(self.state.bin_mask, 0, fields(body)?),
            SetBinMaskHi => self.state.bin_mask = with_half(self.state.bin_mask, 32, fields(body)?),
            SetBinSelect => self.select_bins(join(fields(body)?)),
            SetBinSelectLo => self.select_bins(with_half(self.state.bin_select, 0, fields(body)?)),
            SetBinSelectHi => self.select_bins(with_half(self.state.bin_select, 32, fields(body)?)),

            WaitRegMem => self.wait(fields(body)?)?,
            CondWrite => self.conditional_write(fields(body)?),
            MemWrite => self.memory_write(body)?,
            RegToMem => {
                let [register, address] = fields(body)?;
                let value = self.read_register(register);
                self.store(address, [value]);
            }
            Interrupt => self.interrupt(fields(body)?),
            EventWrite => self.event(fields::<1>(body)?[0]),
            EventWriteShd | EventWriteCfl => self.fence(fields(body)?),
            EventWriteExt => self.screen_extents(fields(body)?),
            EventWriteZpd => self.sample_counts(fields(body)?),
            VizQuery => self.visibility_query(fields(body)?),

            // Records take effect in order and no state is cached, which is all that these ask for.
            Nop | MeInit | WaitForIdle | WaitIbPfdComplete | InvalidateState | ContextUpdate
            | SetShaderBases => {}
        }
        Ok(())
    }
}
