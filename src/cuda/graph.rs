//! Graphs: a stream's work, captured once and then launched whole.

use std::ptr::{null, null_mut};

use cudarc::driver::sys::{self, CUresult};

use super::error::Status;
use super::stream::pointers_to;
use super::{Arg, Function, Gpu, LaunchShape, Result, Stream};

/// Captured work. The memory and modules that it uses must be there whenever it runs.
pub struct Graph {
    gpu: &'static Gpu,
    /// What the nodes belong to.
    captured: sys::CUgraph,
    runnable: sys::CUgraphExec,
}

// SAFETY: the driver lets a graph move between threads.
unsafe impl Send for Graph {}

/// One piece of work within a graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    graph: sys::CUgraph,
    handle: sys::CUgraphNode,
}

impl Stream {
    /// Until [`Self::end_capture`], work is written down and not run. Allocating stays allowed.
    pub fn begin_capture(&self) -> Result<()> {
        let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the stream is alive.
        unsafe { sys::cuStreamBeginCapture_v2(self.bound()?, mode) }.or_fail("start a graph")
    }

    /// Lets the next work that is captured wait for just these nodes. So must all the graph's last
    /// ones be named, before its capture ends.
    pub fn capture_after(&self, nodes: &[Node]) -> Result<()> {
        type Update =
            unsafe extern "C" fn(sys::CUstream, *mut sys::CUgraphNode, usize, u32) -> CUresult;
        const REPLACE: u32 = 1;
        let (stream, mut nodes) =
            (self.bound()?, Vec::from_iter(nodes.iter().map(|node| node.handle)));
        // SAFETY: this is the function's signature. cudarc offers only its second version, which
        // drivers before CUDA 12.3 lack.
        unsafe {
            match sys::culib().get::<Update>(b"cuStreamUpdateCaptureDependencies") {
                Ok(update) => update(stream, nodes.as_mut_ptr(), nodes.len(), REPLACE),
                Err(_) => CUresult::CUDA_ERROR_NOT_SUPPORTED,
            }
        }
        .or_fail("order a graph")
    }

    /// The nodes that end the work which has just been captured.
    pub fn last_captured(&self) -> Result<Vec<Node>> {
        type CaptureInfo = unsafe extern "C" fn(
            sys::CUstream,
            *mut sys::CUstreamCaptureStatus,
            *mut u64,
            *mut sys::CUgraph,
            *mut *const sys::CUgraphNode,
            *mut usize,
        ) -> CUresult;
        let stream = self.bound()?;
        let mut status = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        let (mut graph, mut last, mut count) = (null_mut(), null(), 0);
        // SAFETY: this is the function's signature. cudarc offers only its third version, which
        // drivers before CUDA 12.3 lack. `last` points to `count` nodes until the stream's next call.
        unsafe {
            match sys::culib().get::<CaptureInfo>(b"cuStreamGetCaptureInfo_v2") {
                Ok(info) => {
                    info(stream, &mut status, null_mut(), &mut graph, &mut last, &mut count)
                }
                Err(_) => CUresult::CUDA_ERROR_NOT_SUPPORTED,
            }
            .or_fail("find a launch in a graph")?;
            Ok((0..count).map(|k| Node { graph, handle: *last.add(k) }).collect())
        }
    }

    /// The stream runs its work again after this, even if the capture went wrong.
    pub fn end_capture(&self) -> Result<Graph> {
        let (mut captured, mut runnable) = (null_mut(), null_mut());
        // SAFETY: what was captured is used only after a success, and destroyed once.
        unsafe {
            sys::cuStreamEndCapture(self.bound()?, &mut captured).or_fail("record a graph")?;
            let code = sys::cuGraphInstantiateWithFlags(&mut runnable, captured, 0);
            if code != CUresult::CUDA_SUCCESS {
                sys::cuGraphDestroy(captured);
            }
            code.or_fail("build a graph")?;
        }
        Ok(Graph { gpu: self.gpu, captured, runnable })
    }
}

impl Graph {
    pub fn launch(&self, stream: &Stream) -> Result<()> {
        // SAFETY: both are alive.
        unsafe { sys::cuGraphLaunch(self.runnable, stream.bound()?) }.or_fail("launch a graph")
    }

    /// Changes one launch of this graph. Runs that are already in a queue stay as they were.
    pub fn update(
        &mut self,
        node: &Node,
        function: &Function,
        shape: LaunchShape,
        args: &[Arg],
    ) -> Result<()> {
        assert_eq!(node.graph, self.captured, "the node is another graph's");
        self.gpu.bind()?;
        let mut values = pointers_to(args);
        let launch = sys::CUDA_KERNEL_NODE_PARAMS {
            func: function.handle,
            gridDimX: shape.grid[0],
            gridDimY: shape.grid[1],
            gridDimZ: shape.grid[2],
            blockDimX: shape.block[0],
            blockDimY: shape.block[1],
            blockDimZ: shape.block[2],
            sharedMemBytes: shape.shared_bytes,
            kernelParams: values.as_mut_ptr(),
            extra: null_mut(),
            kern: null_mut(),
            ctx: null_mut(),
        };
        // SAFETY: the node is this graph's, and the driver has copied the arguments when it returns.
        unsafe { sys::cuGraphExecKernelNodeSetParams_v2(self.runnable, node.handle, &launch) }
            .or_fail("update a graph")
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if self.gpu.bind().is_ok() {
            // SAFETY: we own both, and the driver lets a running graph finish.
            unsafe {
                sys::cuGraphExecDestroy(self.runnable);
                sys::cuGraphDestroy(self.captured);
            }
        }
    }
}
