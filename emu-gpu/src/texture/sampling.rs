//! The fields that say how texels are filtered and interpreted.

use super::field_enum;

field_enum! {
    /// How the bits of a fixed-point component become a number.
    Sign {
        /// From 0 to 1.
        Unsigned,
        /// Two's complement, from -1 to 1.
        Signed,
        /// Unsigned, moved and stretched to run from -1 to 1.
        Biased,
        /// Unsigned, through the console's piecewise gamma curve.
        Gamma,
    }
}

field_enum! {
    /// What a coordinate outside the texture reads.
    Clamp {
        /// The texture again.
        Repeat,
        /// The texture again, flipped each time.
        MirroredRepeat,
        /// The edge texel.
        Edge,
        /// One reflection, then the edge texel.
        MirrorOnceEdge,
        /// Half the edge texel and half the border, under a linear filter.
        Halfway,
        /// One reflection, then as `Halfway`.
        MirrorOnceHalfway,
        /// The border colour.
        Border,
        /// One reflection, then the border colour.
        MirrorOnceBorder,
    }
}

field_enum! {
    /// A magnification, minification or mip filter.
    Filter {
        /// The nearest texel or level.
        Point,
        /// A blend of the nearest texels or levels.
        Linear,
        /// As a mip filter, the base level only.
        BaseMap,
        /// In an instruction, whatever the fetch constant says.
        UseFetchConstant,
    }
}

field_enum! {
    /// The greatest ratio of anisotropic filtering.
    Anisotropy {
        /// No anisotropic filtering.
        Disabled,
        /// 1:1.
        Max1,
        /// 2:1.
        Max2,
        /// 4:1.
        Max4,
        /// 8:1.
        Max8,
        /// 16:1.
        Max16,
        /// Undefined; taken as 16:1.
        Reserved,
        /// In an instruction, whatever the fetch constant says.
        UseFetchConstant,
    }
}

impl Anisotropy {
    /// The ratio, or `None` where the filter is off or left to the fetch constant.
    pub const fn ratio(self) -> Option<u32> {
        match self {
            Self::Disabled | Self::UseFetchConstant => None,
            Self::Reserved => Some(16),
            _ => Some(1 << (self as u32 - 1)),
        }
    }
}

field_enum! {
    /// The colour outside a texture that clamps to its border.
    BorderColor {
        /// All zero.
        Black,
        /// All one.
        White,
        /// Black as (Cr, Y, Cb): (0.5, 0, 0.5, 0).
        CrYCbBlack,
        /// Black as (Y, Cr, Cb): (0, 0.5, 0.5, 0).
        YCrCbBlack,
    }
}

field_enum! {
    /// Where one component of a fetch's result comes from.
    Swizzle {
        /// The texel's first component.
        X,
        /// Its second.
        Y,
        /// Its third.
        Z,
        /// Its fourth.
        W,
        /// The constant 0.
        Zero,
        /// The constant 1.
        One,
        /// Undefined; reads as 0.
        ReservedZero,
        /// Undefined; reads as 1.
        ReservedOne,
    }
}

impl Swizzle {
    /// The swizzle that changes nothing.
    pub const IDENTITY: [Self; 4] = [Self::X, Self::Y, Self::Z, Self::W];

    /// The index of the texel's component, or `None` for a constant.
    pub const fn component(self) -> Option<usize> {
        if (self as usize) < 4 { Some(self as usize) } else { None }
    }

    /// Whether this is the constant 1.
    pub const fn is_one(self) -> bool {
        matches!(self, Self::One | Self::ReservedOne)
    }
}
