//! Reading and writing operands, as one value or as one for each lane.

use crate::instruction::{Operand, Place, Type};
use crate::{LANES, Lanes, Wave};
use std::array::from_fn;

/// A Rust type as which an opcode takes an operand.
pub(crate) trait Value: Copy {
    const TYPE: Type;
    fn from_raw(bits: u64) -> Self;
    fn to_raw(self) -> u64;
}

macro_rules! values {
    ($($rust:ty: $type:ident, $from:expr, $to:expr;)*) => {$(
        impl Value for $rust {
            const TYPE: Type = Type::$type;
            fn from_raw(bits: u64) -> Self { $from(bits) }
            fn to_raw(self) -> u64 { $to(self) }
        }
    )*};
}

// A result of 16 bits clears the upper half of its register.
values! {
    u16: B16, |bits| bits as u16, u64::from;
    i16: B16, |bits| bits as i16, |value| u64::from(value as u16);
    u32: U32, |bits| bits as u32, u64::from;
    i32: I32, |bits| bits as i32, |value| u64::from(value as u32);
    u64: U64, |bits| bits, |value| value;
    i64: I64, |bits| bits as i64, |value| value as u64;
    f32: F32, |bits| f32::from_bits(bits as u32), |value| u64::from(f32::to_bits(value));
    f64: F64, f64::from_bits, f64::to_bits;
    bool: Mask, |bits| bits != 0, u64::from;
}

/// Each lane's bit in its half of a mask. Unlike a shift by the lane, a table vectorises everywhere.
const LANE_BITS: Lanes = {
    let mut bits = [0; LANES];
    let mut lane = 0;
    while lane < LANES {
        bits[lane] = 1 << (lane % 32);
        lane += 1;
    }
    bits
};

/// All ones in the lanes of `mask`, and zero in the others.
pub(crate) fn spread(mask: u64) -> Lanes {
    let mut lanes = LANE_BITS;
    for (half, bits) in lanes
        .chunks_exact_mut(32)
        .zip([mask as u32, (mask >> 32) as u32])
    {
        for lane in half {
            *lane = if bits & *lane != 0 { u32::MAX } else { 0 };
        }
    }
    lanes
}

/// The mask of the lanes for which `holds` is true.
pub(crate) fn gather(holds: impl Fn(usize) -> bool) -> u64 {
    let half = |first: usize| {
        (first..first + 32).fold(0, |bits, lane| {
            bits | if holds(lane) { LANE_BITS[lane] } else { 0 }
        })
    };
    u64::from(half(0)) | u64::from(half(32)) << 32
}

/// The numbers of the lanes of `mask`, upwards.
pub(crate) fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize;
        mask &= mask.wrapping_sub(1);
        (lane < LANES).then_some(lane)
    })
}

/// Copies the lanes of `mask`.
pub(crate) fn blend(to: &mut Lanes, from: &Lanes, mask: u64) {
    match mask {
        u64::MAX => *to = *from,
        1 => to[0] = from[0],
        _ => {
            for ((to, from), active) in to.iter_mut().zip(from).zip(spread(mask)) {
                *to = *to & !active | from & active;
            }
        }
    }
}

impl Wave {
    /// The value of a scalar operand. An absent one is zero.
    pub(crate) fn scalar<T: Value>(&self, operand: &Operand) -> T {
        T::from_raw(match operand.place {
            Place::Sgpr(number) if operand.words == 2 => self.pair(number.into()),
            Place::Sgpr(number) => self.sgprs[usize::from(number)].into(),
            Place::Constant { value, .. } => value,
            Place::Absent => 0,
            Place::Vgpr(_) | Place::Agpr(_) => unreachable!("the decoder allows no {operand} here"),
        })
    }

    pub(crate) fn set_scalar<T: Value>(&mut self, operand: &Operand, value: T) {
        match operand.place {
            Place::Sgpr(number) if operand.words == 2 => {
                self.set_pair(number.into(), value.to_raw())
            }
            Place::Sgpr(number) => self.sgprs[usize::from(number)] = value.to_raw() as u32,
            _ => unreachable!("the decoder allows no {operand} here"),
        }
    }

    /// The vector registers of an operand. Any other operand has none.
    pub(crate) fn rows(&self, operand: &Operand) -> &[Lanes] {
        match operand.place {
            Place::Vgpr(number) => &self.vgprs[number.into()..][..operand.words.into()],
            Place::Agpr(number) => &self.agprs[number.into()..][..operand.words.into()],
            _ => &[],
        }
    }

    pub(crate) fn rows_mut(&mut self, operand: &Operand) -> &mut [Lanes] {
        match operand.place {
            Place::Vgpr(number) => &mut self.vgprs[number.into()..][..operand.words.into()],
            Place::Agpr(number) => &mut self.agprs[number.into()..][..operand.words.into()],
            _ => &mut [],
        }
    }

    /// Every lane's value of a source, with its modifiers applied.
    #[inline(never)]
    pub(crate) fn lanes<T: Value>(&self, operand: &Operand) -> [T; LANES] {
        if T::TYPE == Type::Mask {
            return spread(self.scalar(operand)).map(|lane| T::from_raw(lane.into()));
        }
        if operand.part.is_some() || operand.negate || operand.absolute {
            return self
                .plain_lanes(operand)
                .map(|bits| T::from_raw(modified(bits, operand)));
        }
        self.plain_lanes(operand)
    }

    #[inline(always)]
    fn plain_lanes<T: Value>(&self, operand: &Operand) -> [T; LANES] {
        match self.rows(operand) {
            [] => [self.scalar(operand); LANES],
            [row] => from_fn(|lane| T::from_raw(row[lane].into())),
            [low, high, ..] => {
                from_fn(|lane| T::from_raw(u64::from(low[lane]) | u64::from(high[lane]) << 32))
            }
        }
    }

    /// Writes the active lanes of a result. In a lane mask, the others become zero.
    #[inline(never)]
    pub(crate) fn set_lanes<T: Value>(&mut self, operand: &Operand, values: &[T; LANES]) {
        let exec = self.exec();
        if T::TYPE == Type::Mask {
            return self.set_scalar(operand, gather(|lane| values[lane].to_raw() != 0) & exec);
        }
        let mut low: Lanes = from_fn(|lane| values[lane].to_raw() as u32);
        if let Some(part) = operand.part {
            let (shift, width) = part.bits();
            low = low.map(|value| (value & u32::MAX >> (32 - width)) << shift);
        }
        let rows = self.rows_mut(operand);
        blend(&mut rows[0], &low, exec);
        if T::TYPE.words() == 2 {
            blend(
                &mut rows[1],
                &from_fn(|lane| (values[lane].to_raw() >> 32) as u32),
                exec,
            );
        }
    }
}

fn modified(mut bits: u64, operand: &Operand) -> u64 {
    if let Some(part) = operand.part {
        let (shift, width) = part.bits();
        let at_top = bits >> shift << (64 - width);
        bits = if operand.sign_extend {
            (at_top as i64 >> (64 - width)) as u64
        } else {
            at_top >> (64 - width)
        };
    }
    let sign = 1 << (32 * operand.words - 1);
    if operand.absolute {
        bits &= !sign;
    }
    if operand.negate { bits ^ sign } else { bits }
}
