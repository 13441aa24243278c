//! The computation behind a value, and timelines.

use anyhow::{Result, bail, ensure};

use super::request::Request;
use crate::language::{Call, Library, Value};
use crate::report::{Figure, Graph, Node, Span, Timeline};
use crate::tensor::Tensor;

const MOST_NODES: usize = 80;
/// A tensor with more elements than this is shown by its shape.
const FEW_ELEMENTS: usize = 3;

pub fn register(library: &mut Library) {
    library.function(
        "graph(value, file?, options?)",
        "Draws the operations that led from parameters to a value, with each one's result, and its \
         gradient once `backward` has run. A tensor that is in a variable has that name.",
        "w = param(2.0);  loss = (w * 3 - 1) ** 2;  loss.backward()\ngraph(loss, \"graph.png\")",
        graph,
    );
    library.function(
        "timeline(spans, file?, options?)",
        "Draws work along time. Each span is `[lane, activity, start, end]`, and `xlabel` names the unit.",
        "timeline([[\"stream 0\", \"copy\", 0, 2], [\"stream 1\", \"kernel\", 1, 4]], \"work.png\", xlabel=\"ms\")",
        timeline,
    );
}

fn graph(call: &Call) -> Result<Value> {
    let (request, value) = (Request::new(call, 1, &[])?, call.get::<Tensor>(0)?);
    ensure!(
        value.requires_grad(),
        "this value depends on no parameter, so no graph was kept\nhelp: make one with param(...)"
    );
    let interpreter = call.interpreter;
    let variable = |name: String| Some((interpreter.get(&name)?.try_cast::<Tensor>()?, name));
    let variables = interpreter.variable_names().into_iter().filter_map(variable).collect();
    let mut tracer = Tracer { variables, traced: Vec::new(), nodes: Vec::new() };
    tracer.trace(&value, 0)?;
    request.deliver(Figure::Graph(Graph {
        title: request.title("Computation graph")?,
        nodes: tracer.nodes,
    }))
}

struct Tracer {
    variables: Vec<(Tensor, String)>,
    /// The tensor of each node.
    traced: Vec<Tensor>,
    nodes: Vec<Node>,
}

fn are_one(a: &Tensor, b: &Tensor) -> bool {
    a.id() == b.id() && (a.id().is_some() || a.shares_memory_with(b) && a.shape() == b.shape())
}

impl Tracer {
    /// Adds a tensor's node after those of its inputs, and gives its position.
    fn trace(&mut self, tensor: &Tensor, depth: usize) -> Result<usize> {
        if let Some(position) = self.traced.iter().position(|traced| are_one(traced, tensor)) {
            return Ok(position);
        }
        ensure!(
            self.nodes.len() + depth < MOST_NODES,
            "the graph has more than the {MOST_NODES} nodes that a picture can hold"
        );
        let (operation, operands) = tensor.origin().unwrap_or(("constant", &[]));
        let inputs = operands
            .iter()
            .map(|operand| self.trace(operand, depth + 1))
            .collect::<Result<Vec<_>>>()?;

        let variable =
            self.variables.iter().find(|(held, _)| are_one(held, tensor)).map(|(_, name)| name);
        let name = match variable {
            Some(variable) if inputs.is_empty() => variable.clone(),
            Some(variable) => format!("{variable} = {}", self.formula(operation, &inputs)),
            None => self.formula(operation, &inputs),
        };
        let mut details = vec![describe("value", tensor)?];
        if let Some(gradient) = tensor.grad()? {
            details.push(describe("grad", &gradient)?);
        }
        self.traced.push(tensor.clone());
        self.nodes.push(Node { name, details, inputs });
        Ok(self.nodes.len() - 1)
    }

    /// `w × x` where the inputs have names, and otherwise just the operation.
    fn formula(&self, operation: &str, inputs: &[usize]) -> String {
        let symbol = match operation {
            "add" => Some("+"),
            "sub" => Some("−"),
            "mul" => Some("×"),
            "div" => Some("÷"),
            "matmul" => Some("@"),
            _ => None,
        };
        let name = |&input: &usize| {
            self.variables
                .iter()
                .find(|(held, _)| are_one(held, &self.traced[input]))
                .map(|(_, name)| name.as_str())
        };
        match (inputs.iter().map(name).collect::<Option<Vec<_>>>().as_deref(), symbol) {
            (Some([a, b]), Some(symbol)) => format!("{a} {symbol} {b}"),
            (Some(names @ [_, ..]), None) => format!("{operation}({})", names.join(", ")),
            _ => symbol.unwrap_or(operation).to_owned(),
        }
    }
}

fn describe(label: &str, tensor: &Tensor) -> Result<String> {
    let short = |value: f32| {
        let rounded: f32 = format!("{value:.3e}").parse().unwrap_or(value);
        let is_plain = value == 0.0 || (1e-3..1e6).contains(&value.abs());
        // Adding zero turns -0 into 0.
        if is_plain { (rounded + 0.0).to_string() } else { format!("{value:.2e}") }
            .replace('-', "−")
    };
    if label == "value" && tensor.numel() > FEW_ELEMENTS {
        return Ok(format!("shape {:?}", tensor.shape()));
    }
    let values = tensor.to_vec()?;
    Ok(match values.len() {
        ..=FEW_ELEMENTS => {
            format!("{label} {}", values.into_iter().map(short).collect::<Vec<_>>().join(", "))
        }
        _ => format!(
            "{label} norm {}",
            short(values.iter().map(|value| value * value).sum::<f32>().sqrt())
        ),
    })
}

fn timeline(call: &Call) -> Result<Value> {
    let (request, interpreter) = (Request::new(call, 1, &["xlabel"])?, call.interpreter);
    let mut spans = Vec::new();
    for span in call.get::<Vec<Vec<Value>>>(0)? {
        let [lane, activity, start, end] = &span[..] else {
            bail!("a span is [lane, activity, start, end]")
        };
        let (start, end): (f64, f64) =
            (interpreter.read(start, "a span's start")?, interpreter.read(end, "a span's end")?);
        ensure!(start <= end, "a span cannot start at {start} and end at {end}");
        spans.push(Span {
            lane: interpreter.text(lane)?,
            activity: interpreter.text(activity)?,
            start,
            end,
        });
    }
    let (title, time_label) = (request.title("Timeline")?, request.axis('x', "time")?.label);
    request.deliver(Figure::Timeline(Timeline { title, time_label, spans }))
}
