//! A launch as a PyTorch extension: the kernel, its binding, a Python function and a test.

use anyhow::Result;

use super::program::USUAL_SHARED_BYTES;
use super::{Array, File, Recording, fill, tolerance};
use crate::kernel::arguments::Slot;
use crate::kernel::elements;
use crate::report::words;
use crate::sim::{Parameter, ParameterKind};
use crate::tensor::{DType, Number};

/// Names that C++ allows, and that Python or the files written here have another use for.
const TAKEN: &[&str] = &[
    "False",
    "None",
    "True",
    "as",
    "assert",
    "async",
    "await",
    "def",
    "del",
    "elif",
    "except",
    "finally",
    "from",
    "global",
    "import",
    "in",
    "is",
    "lambda",
    "nonlocal",
    "pass",
    "raise",
    "with",
    "yield",
    "grid",
    "block",
    "shared_bytes",
    "torch",
    "launch",
    "extension",
    "load",
    "sides",
    "recorded",
    "check",
    "Path",
    "isinstance",
];

/// How one parameter is written in each file.
struct Spelling {
    /// In the binding: as a parameter, as PyTorch is told of it, and as it joins the launch.
    declared: String,
    schema: String,
    passed: String,
    /// In the Python function: as a parameter, and as it goes to the operator.
    annotated: String,
    forwarded: String,
    /// Its value in the test.
    given: String,
}

impl Recording {
    /// The files of a folder. The last is the test.
    pub fn as_extension(&self) -> Result<Vec<File>> {
        let kernel = self.kernel.name();
        let bare = kernel.split('<').next().and_then(|name| name.rsplit("::").next());
        let function = in_python(bare.unwrap_or(kernel));
        let module = format!("{}_extension", function.trim_end_matches('_'));
        let spellings =
            Vec::from_iter(self.parameters.iter().map(|(own, slot)| self.spell(own, slot)));
        let listed = |part: fn(&Spelling) -> &String| -> String {
            spellings.iter().map(|spelling| format!("{}, ", part(spelling))).collect()
        };

        let lines = |part: fn(&Spelling) -> &String| {
            Vec::from_iter(spellings.iter().map(|spelling| format!("    {}", part(spelling))))
                .join("\n")
        };

        let (mut data, mut inputs, mut checks) = (Vec::new(), Vec::new(), Vec::new());
        for Array { name, dtype, shape, before, after } in &self.arrays {
            let mut recorded = |bytes: &[u8]| {
                let offset = data.len();
                data.extend(bytes);
                format!("recorded(torch.{}, {shape:?}, {offset})", dtype.torch_name())
            };
            let name = in_python(name);
            inputs.push(format!("    {name} = {}.cuda()", recorded(before)));
            if let Some(after) = after {
                checks.push(format!(
                    "    check({name}, {}, {:?})",
                    recorded(after),
                    tolerance(*dtype)
                ));
            }
        }
        let symbols = self.symbols.iter().map(|call| format!("    if (!code) code = {call};"));
        let (grid, block) = (self.shape.grid, self.shape.block);
        let shape =
            format!("grid={grid:?}, block={block:?}, shared_bytes={}", self.shape.shared_bytes);
        let values: [(&str, &str); _] = [
            ("kernel", kernel),
            ("function", &function),
            ("includes", include_str!("templates/includes.h").trim_end()),
            ("source", &self.source),
            ("symbols", &Vec::from_iter(symbols).join("\n")),
            ("usual_shared_bytes", &USUAL_SHARED_BYTES.to_string()),
            ("declared", &lines(|it| &it.declared)),
            ("passed", &lines(|it| &it.passed)),
            ("annotated", &lines(|it| &it.annotated)),
            ("given", &listed(|it| &it.given)),
            ("forwarded", &listed(|it| &it.forwarded)),
            ("schema", &listed(|it| &it.schema)),
            ("shape", &shape),
            ("inputs", &inputs.join("\n")),
            ("checks", &checks.join("\n")),
            ("module", &module),
        ];
        let mut files = vec![("launch.data".to_owned(), data)];
        for (name, template) in [
            ("kernel.cu".to_owned(), include_str!("templates/kernel.cu")),
            ("binding.cpp".to_owned(), include_str!("templates/binding.cpp")),
            (format!("{module}.py"), include_str!("templates/extension.py.in")),
            (format!("test_{module}.py"), include_str!("templates/test.py.in")),
        ] {
            files.push((name, fill(template, &values)?));
        }
        Ok(files)
    }

    fn spell(&self, parameter: &Parameter, slot: &Slot) -> Spelling {
        let name = in_python(&parameter.name);
        let spelling = |[cpp, schema, python]: [&str; 3], passed: String, given| Spelling {
            declared: format!("{cpp} {name},"),
            schema: format!("{schema} {name}"),
            passed: format!("launch.{passed};"),
            annotated: format!("{name}: {python},"),
            forwarded: if python == "bytes" { format!("[*{name}]") } else { name.clone() },
            given,
        };
        match (&parameter.kind, slot) {
            (ParameterKind::Pointer { element, is_const }, _) => {
                let (dtype, given) = match *slot {
                    Slot::Pointer(at, offset) => {
                        (self.arrays[at].dtype, self.arrays[at].starting_at(offset))
                    }
                    Slot::Value(_) => {
                        (elements::inside(element).unwrap_or(DType::F32), "None".into())
                    }
                };
                let schema = if *is_const { "Tensor?".into() } else { format!("Tensor({name}!)?") };
                let types = ["const std::optional<at::Tensor>&", &schema, "torch.Tensor | None"];
                let passed = format!(
                    "add_tensor({name}, at::ScalarType::{}, \"{name}\")",
                    scalar_type(dtype)
                );
                spelling(types, passed, given)
            }
            (ParameterKind::Scalar(scalar), Slot::Value(value)) => {
                let dtype = elements::of_scalar(*scalar);
                let cpp = match dtype {
                    DType::F16 | DType::BF16 => format!("at::{}", scalar_type(dtype)),
                    _ => dtype.cuda_name().to_owned(),
                };
                match dtype.decode(value.bytes()) {
                    Number::Float(value) => {
                        let given = if value.is_finite() {
                            format!("{value:?}")
                        } else {
                            format!("float(\"{value}\")")
                        };
                        spelling(["double", "float", "float"], format!("add({cpp}({name}))"), given)
                    }
                    // PyTorch's whole numbers are signed, so the largest go as the same bits.
                    whole => {
                        let given = (whole.to_whole().unwrap_or_default() as i64).to_string();
                        let passed = format!("add_whole<{cpp}>({name}, \"{name}\")");
                        spelling(["int64_t", "int", "int"], passed, given)
                    }
                }
            }
            // Python has no such type, so a struct goes as the bytes that `struct.pack` makes.
            _ => {
                let bytes = if let Slot::Value(value) = slot { value.bytes() } else { &[] };
                let passed = format!("add_bytes({name}, {}, \"{name}\")", parameter.size);
                spelling(
                    ["at::IntArrayRef", "int[]", "bytes"],
                    passed,
                    format!("bytes.fromhex(\"{}\")", words::hex(bytes)),
                )
            }
        }
    }
}

impl Array {
    /// The part of it that starts so many bytes in, as the test writes that.
    fn starting_at(&self, offset: usize) -> String {
        match offset / self.dtype.size() {
            0 => in_python(&self.name),
            first => format!("{}.view(-1)[{first}:]", in_python(&self.name)),
        }
    }
}

fn in_python(name: &str) -> String {
    if TAKEN.contains(&name) { format!("{name}_") } else { name.to_owned() }
}

/// Its name in PyTorch's C++.
fn scalar_type(dtype: DType) -> &'static str {
    match dtype {
        DType::Bool => "Bool",
        DType::U8 => "Byte",
        DType::I8 => "Char",
        DType::U16 => "UInt16",
        DType::I16 => "Short",
        DType::U32 => "UInt32",
        DType::I32 => "Int",
        DType::U64 => "UInt64",
        DType::I64 => "Long",
        DType::F16 => "Half",
        DType::BF16 => "BFloat16",
        DType::F32 => "Float",
        DType::F64 => "Double",
        DType::Complex => "ComplexFloat",
    }
}
