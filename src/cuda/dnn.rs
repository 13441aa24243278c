//! cuDNN's convolutions on the tensor cores, for pictures and filters with their channels last.
//!
//! The library is optional. Wherever it is missing or declines, the engine's own kernels run.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::ptr::{from_ref, null_mut};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::libraries::Library;
use super::{Error, Result, Stream};

/// Pairs are down and across.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ConvolutionShape {
    pub images: usize,
    pub channels: usize,
    pub filters: usize,
    pub size: [usize; 2],
    pub out_size: [usize; 2],
    pub kernel: [usize; 2],
    pub stride: [usize; 2],
    pub padding: [usize; 2],
    pub dilation: [usize; 2],
    pub groups: usize,
    /// Whether all its arrays hold bf16. Otherwise they hold f32, which is multiplied as TF32.
    pub is_bf16: bool,
}

/// What to compute, and from which two arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Derivative {
    /// The output, from the input and the weight.
    None,
    /// From the weight and the output's gradient.
    Input,
    /// From the input and the output's gradient.
    Weight,
}

// Values of cuDNN's enumerations.
const FLOAT: c_int = 0;
const BFLOAT16: c_int = 9;
const CHANNELS_LAST: c_int = 1;
const CROSS_CORRELATION: c_int = 1;
const TENSOR_CORES: c_int = 1;
/// For each derivative, the implicit product that adds in a fixed order.
const ALGORITHM: c_int = 1;

/// A convolution that wants more workspace than this is declined.
const MOST_WORKSPACE_BYTES: usize = 1 << 30;

type Handle = *mut c_void;
type Create = unsafe extern "C" fn(*mut Handle) -> c_int;
type Destroy = unsafe extern "C" fn(Handle) -> c_int;
type Set = unsafe extern "C" fn(Handle, c_int) -> c_int;
type Describe = unsafe extern "C" fn(Handle, c_int, c_int, c_int, c_int, c_int, c_int) -> c_int;
type Measure =
    unsafe extern "C" fn(Handle, Handle, Handle, Handle, Handle, c_int, *mut usize) -> c_int;
#[rustfmt::skip]
type Convolve = unsafe extern "C" fn(
    Handle, *const f32, Handle, u64, Handle, u64, Handle, c_int, u64, usize, *const f32, Handle, u64,
) -> c_int;

/// Arrays of three are for the input or the output, a filter and a convolution, or else by
/// [`Derivative`].
struct Functions {
    start: Create,
    stop: Destroy,
    set_stream: unsafe extern "C" fn(Handle, Handle) -> c_int,
    create: [Create; 3],
    destroy: [Destroy; 3],
    describe_pictures: Describe,
    describe_filters: Describe,
    describe_window: unsafe extern "C" fn(
        Handle,
        c_int,
        c_int,
        c_int,
        c_int,
        c_int,
        c_int,
        c_int,
        c_int,
    ) -> c_int,
    set_math: Set,
    set_groups: Set,
    measure: [Measure; 3],
    convolve: [Convolve; 3],
}

impl Functions {
    fn load() -> Result<Self> {
        let library = Library::Cudnn.open()?;
        macro_rules! three {
            ($pattern:literal, $names:expr) => {{
                let [a, b, c] = $names.map(|name| library.function(&format!($pattern, name)));
                [a?, b?, c?]
            }};
        }
        let (kinds, passes) =
            (["Tensor", "Filter", "Convolution"], ["Forward", "BackwardData", "BackwardFilter"]);
        // SAFETY: these are the signatures of cuDNN 9, in which a device pointer has 64 bits.
        unsafe {
            Ok(Self {
                start: library.function("cudnnCreate")?,
                stop: library.function("cudnnDestroy")?,
                set_stream: library.function("cudnnSetStream")?,
                create: three!("cudnnCreate{}Descriptor", kinds),
                destroy: three!("cudnnDestroy{}Descriptor", kinds),
                describe_pictures: library.function("cudnnSetTensor4dDescriptor")?,
                describe_filters: library.function("cudnnSetFilter4dDescriptor")?,
                describe_window: library.function("cudnnSetConvolution2dDescriptor")?,
                set_math: library.function("cudnnSetConvolutionMathType")?,
                set_groups: library.function("cudnnSetConvolutionGroupCount")?,
                measure: three!("cudnnGetConvolution{}WorkspaceSize", passes),
                convolve: three!("cudnnConvolution{}", passes),
            })
        }
    }
}

/// The descriptors of the input, the filters, the convolution and the output.
type Descriptors = [Handle; 4];

pub struct Dnn {
    functions: Functions,
    handle: Handle,
    described: RefCell<FxHashMap<ConvolutionShape, Descriptors>>,
}

fn check(status: c_int, action: &'static str) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(Error::Dnn { action, status }) }
}

impl Dnn {
    pub fn new(stream: &Stream) -> Result<Self> {
        stream.bound()?;
        let (functions, mut handle) = (Functions::load()?, null_mut());
        // SAFETY: the pointer is to a live handle.
        check(unsafe { (functions.start)(&mut handle) }, "start")?;
        Ok(Self { functions, handle, described: RefCell::default() })
    }

    /// The bytes of workspace for each [`Derivative`], if it can do all three.
    pub fn plan(&self, shape: ConvolutionShape) -> Option<[usize; 3]> {
        let all = [Derivative::None, Derivative::Input, Derivative::Weight];
        let [a, b, c] = all.map(|which| self.workspace_bytes(shape, which).ok());
        Some([a?, b?, c?]).filter(|sizes| sizes.iter().all(|&bytes| bytes <= MOST_WORKSPACE_BYTES))
    }

    /// `addresses` are those of the two arrays that it reads, its result and its workspace.
    pub fn convolve(
        &self,
        stream: &Stream,
        shape: ConvolutionShape,
        which: Derivative,
        addresses: [u64; 4],
    ) -> Result<()> {
        let ([a, b, window, out], bytes) =
            (self.roles(shape, which)?, self.workspace_bytes(shape, which)?);
        let ([first, second, result, workspace], one, zero) =
            (addresses, from_ref(&1.0), from_ref(&0.0));
        let convolve = self.functions.convolve[which as usize];
        // SAFETY: the descriptors are alive, the factors are read during the call, and the rest is
        // device memory.
        unsafe {
            check(
                (self.functions.set_stream)(self.handle, stream.bound()?.cast()),
                "join a stream",
            )?;
            let status = convolve(
                self.handle,
                one,
                a,
                first,
                b,
                second,
                window,
                ALGORITHM,
                workspace,
                bytes,
                zero,
                out,
                result,
            );
            check(status, "convolve")
        }
    }

    fn workspace_bytes(&self, shape: ConvolutionShape, which: Derivative) -> Result<usize> {
        let ([a, b, window, out], mut bytes) = (self.roles(shape, which)?, 0);
        let measure = self.functions.measure[which as usize];
        // SAFETY: the descriptors are alive, and the pointer is to a live number.
        let status = unsafe { measure(self.handle, a, b, window, out, ALGORITHM, &mut bytes) };
        check(status, "plan a convolution").map(|()| bytes)
    }

    /// The descriptors in the order that a derivative's functions take them.
    fn roles(&self, shape: ConvolutionShape, which: Derivative) -> Result<Descriptors> {
        let known = self.described.borrow().get(&shape).copied();
        let [x, filters, window, y] = known.map_or_else(|| self.describe(shape), Ok)?;
        Ok([[x, filters, window, y], [filters, y, window, x], [x, y, window, filters]]
            [which as usize])
    }

    fn describe(&self, shape: ConvolutionShape) -> Result<Descriptors> {
        let (functions, mut all) = (&self.functions, [null_mut(); 4]);
        let [images, channels, filters, groups] =
            [shape.images, shape.channels, shape.filters, shape.groups].map(|n| n as c_int);
        let [size, out_size, kernel, stride, padding, dilation] =
            [shape.size, shape.out_size, shape.kernel, shape.stride, shape.padding, shape.dilation]
                .map(|pair| pair.map(|n| n as c_int));
        let kind = if shape.is_bf16 { BFLOAT16 } else { FLOAT };
        // SAFETY: each descriptor is made before it is filled in, and the rest are plain numbers.
        let statuses = unsafe {
            for (k, descriptor) in all.iter_mut().enumerate() {
                check(functions.create[k % 3](descriptor), "plan a convolution")?;
            }
            let ([x, weight, window, y], pictures) = (all, functions.describe_pictures);
            [
                pictures(x, CHANNELS_LAST, kind, images, channels, size[0], size[1]),
                pictures(y, CHANNELS_LAST, kind, images, filters, out_size[0], out_size[1]),
                (functions.describe_filters)(
                    weight,
                    kind,
                    CHANNELS_LAST,
                    filters,
                    channels / groups,
                    kernel[0],
                    kernel[1],
                ),
                (functions.describe_window)(
                    window,
                    padding[0],
                    padding[1],
                    stride[0],
                    stride[1],
                    dilation[0],
                    dilation[1],
                    CROSS_CORRELATION,
                    FLOAT,
                ),
                (functions.set_math)(window, TENSOR_CORES),
                (functions.set_groups)(window, groups),
            ]
        };
        self.described.borrow_mut().insert(shape, all);
        statuses
            .into_iter()
            .try_for_each(|status| check(status, "plan a convolution"))
            .map(|()| all)
    }
}

impl Drop for Dnn {
    fn drop(&mut self) {
        // SAFETY: we own the descriptors and the handle.
        unsafe {
            for (k, &descriptor) in self.described.get_mut().values().flatten().enumerate() {
                self.functions.destroy[k % 4 % 3](descriptor);
            }
            (self.functions.stop)(self.handle);
        }
    }
}
