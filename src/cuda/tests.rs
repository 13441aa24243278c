//! The wrappers against the real libraries.

use super::*;

const SOURCE: &str = r#"
template <int BY> __global__ void scale(float* x) { x[threadIdx.x] *= BY; }

extern "C" __global__ void add(float* x, float amount) { *x += amount; }

extern "C" __global__ void through_shared(float* x, int last) {
    extern __shared__ float tile[];
    tile[last - threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = tile[last - (blockDim.x - 1 - threadIdx.x)] + 1;
}"#;

fn upload(gpu: &'static Gpu, stream: &Stream, values: &[f32]) -> Result<Buffer> {
    let buffer = Buffer::new(gpu, size_of_val(values))?;
    stream.upload(buffer.address(), bytemuck::cast_slice(values))?;
    Ok(buffer)
}

fn download<const N: usize>(stream: &Stream, buffer: &Buffer) -> Result<[f32; N]> {
    let mut values = [0.0; N];
    stream.download(buffer.address(), bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

#[test]
fn nvrtc_instantiates_templates_and_reports_errors() -> Result<()> {
    if !testing::has_nvrtc() {
        return Ok(());
    }
    let options = Options { names: vec!["scale<3>".into()], ..Options::new(75, Output::Ptx) };
    let compiled = nvrtc::compile("scale.cu", SOURCE, &options)?;
    assert_eq!(compiled.lowered_names, ["_Z5scaleILi3EEvPf"]);
    assert!(String::from_utf8_lossy(&compiled.image).contains(".entry _Z5scaleILi3EEvPf"));
    let error =
        compile("bad.cu", "\n__global__ void f() { x = 1; }", &Options::new(75, Output::Ptx));
    assert!(error.is_err_and(|error| error.to_string().contains("bad.cu(2)")));
    Ok(())
}

#[test]
fn a_graph_replays_a_launch_with_much_shared_memory() -> Result<()> {
    let Some(gpu) = testing::gpu() else { return Ok(()) };
    let stream = Stream::new(gpu)?;
    let kernel = Module::compile(gpu, "test.cu", SOURCE)?.function("through_shared")?;
    let x = upload(gpu, &stream, &[1.0, 2.0, 3.0])?;
    let shape = LaunchShape::covering(3, 3).with_shared_bytes(60_000);
    stream.begin_capture()?;
    stream.launch(&kernel, shape, &[Arg::Pointer(x.address()), Arg::I32(14_999)])?;
    let graph = stream.end_capture()?;
    assert_eq!(download(&stream, &x)?, [1.0, 2.0, 3.0]);

    let (start, end) = (Event::new(gpu)?, Event::new(gpu)?);
    stream.record(&start)?;
    (0..3).try_for_each(|_| graph.launch(&stream))?;
    stream.record(&end)?;
    assert!(end.seconds_since(&start)? > 0.0);
    assert_eq!(download(&stream, &x)?, [6.0, 5.0, 4.0]);
    assert!(kernel.resident_blocks(32, 60_000)? < kernel.resident_blocks(32, 0)?);
    Ok(())
}

#[test]
fn a_graph_takes_new_arguments_while_it_runs() -> Result<()> {
    let Some(gpu) = testing::gpu() else { return Ok(()) };
    let stream = Stream::new(gpu)?;
    let kernel = Module::compile(gpu, "test.cu", SOURCE)?.function("add")?;
    let (x, shape) = (upload(gpu, &stream, &[0.0])?, LaunchShape::covering(1, 1));
    let args = |amount: i16| [Arg::Pointer(x.address()), Arg::F32(amount.into())];
    stream.begin_capture()?;
    stream.launch(&kernel, shape, &args(0))?;
    let node = stream.last_captured()?;
    stream.launch(&kernel, shape, &args(1000))?;
    let mut graph = stream.end_capture()?;
    for amount in 1..=100 {
        graph.update(&node[0], &kernel, shape, &args(amount))?;
        graph.launch(&stream)?;
    }
    assert_eq!(download(&stream, &x)?, [105_050.0]);
    Ok(())
}

#[test]
fn products_are_column_major_and_can_be_captured() -> Result<()> {
    let Some(gpu) = testing::gpu() else { return Ok(()) };
    let stream = Stream::new(gpu)?;
    let a = upload(gpu, &stream, &[1.0, 2.0, 3.0, 4.0])?;
    let bias = upload(gpu, &stream, &[-10.0, 1.0])?;
    let c = Buffer::new(gpu, 16)?;
    let (plain, result) = (Matrix::new(a.address(), 2), Matrix::new(c.address(), 2));
    let flipped = Matrix { transposed: true, ..plain };

    stream.blas()?.gemm(&Gemm::new([2, 2, 2], plain, plain, result))?;
    assert_eq!(download(&stream, &c)?, [7.0, 10.0, 15.0, 22.0]);
    stream.blas()?.geam([2, 2], (1.0, flipped), (10.0, plain), result)?;
    assert_eq!(download(&stream, &c)?, [11.0, 23.0, 32.0, 44.0]);

    stream.begin_capture()?;
    let gemm = Gemm::new([2, 2, 2], flipped, plain, result);
    assert!(stream.blas()?.gemm_bias(&gemm, bias.address(), true)?.is_some());
    stream.end_capture()?.launch(&stream)?;
    assert_eq!(download(&stream, &c)?, [0.0, 12.0, 1.0, 26.0]);
    Ok(())
}

#[test]
fn running_out_of_memory_is_an_ordinary_error() {
    let Some(gpu) = testing::gpu() else { return };
    assert!(matches!(Buffer::new(gpu, 2 * gpu.memory_bytes), Err(Error::OutOfMemory { .. })));
    assert!(Buffer::new(gpu, 16).is_ok());
}
