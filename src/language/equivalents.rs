//! What to type for the names that Python, NumPy and PyTorch have and this prompt does not.
//!
//! In each table, a row holds the names, with spaces between them, and the advice.

type Table = &'static [(&'static str, &'static str)];

const TYPES: &str = "a type is a string: write `x.to(\"i64\")`, or `zeros(2, dtype=\"f64\")`";
const NO_MOVES: &str =
    "tensors follow the current device by themselves; `:device NAME` switches it";
const TRACKING: &str = "`param(randn(2, 3))` makes a tensor that collects a gradient";
const TEMPLATES: &str = "backticks build a string: `loss ${fixed(0.1234, 2)}`";

#[rustfmt::skip]
pub const VARIABLES: Table = &[
    ("True", "it is spelled `true` here"),
    ("False", "it is spelled `false` here"),
    ("None null nil", "the empty value is `()`"),
    ("pass", "an empty block is `{}`"),
    ("pi inf nan", "the constants are `PI`, `INF` and `NAN`"),
    ("torch np numpy F math random", "leave out the module's name: write `zeros(2, 3)` or `sqrt(2)`"),
    ("nn optim", "leave out the module's name, and use small letters: `linear(2, 8)`, `adam(0.001)`"),
    ("plt", "leave out `plt.`: write `plot([1, 4, 9])`"),
    ("cuda", "`on_gpu()` says whether a GPU is in use, and `:devices` says more"),
    ("float16 float32 float64 int32 int64 long", TYPES),
    ("threadIdx blockIdx blockDim gridDim", "it exists only inside a kernel: `__global__ void f(float* a) { … }`"),
    ("ls dir who whos", "this is no shell; `:vars` lists your variables"),
    ("clear cls", "Ctrl-L clears the screen"),
];

#[rustfmt::skip]
pub const FUNCTIONS: Table = &[
    ("str repr", "write `to_string(x)`"),
    ("format printf", TEMPLATES),
    ("type isinstance", "`type_of(x)` names a value's type"),
    ("dir vars", "`:vars` lists your variables, and Tab after `x.` lists what `x` can do"),
    ("not", "write `!done`"),
    ("bool", "write `x != 0`"),
    ("list", "`x.tolist()` makes an array of a tensor, and `arange(3).tolist()` one of a range"),
    ("append", "`a.push(4)` adds one item to an array"),
    ("extend", "`a += [4, 5]` adds several items to an array"),
    ("sorted", "`a.order()` is an array in order, and `sort(x).values` a tensor"),
    ("reversed", "`a.reverse()` turns an array round in place, and `flip(x, 0)` turns a tensor"),
    ("enumerate", "write `for (item, i) in a { print(i, item) }`"),
    ("zip", "`a.zip(a, |p, q| p + q)` pairs two arrays"),
    ("items", "write `for key in m.keys() { print(key, m[key]) }`"),
    ("upper lower", "write `s.to_upper()` or `s.to_lower()`"),
    ("Tensor FloatTensor as_tensor asarray from_numpy", "write `tensor([1, 2])`"),
    ("empty", "write `zeros(2, 3)`"),
    ("normal", "`1 + 2 * randn(3)` has a mean of 1 and a deviation of 2"),
    ("uniform random", "`1 + 2 * rand(3)` is spread from 1 to 3"),
    ("concat concatenate vstack hstack", "write `cat([x, x], dim=0)`"),
    ("addmm addmv baddbmm tensordot vdot inner mv", "write it with `@`, as in `1 + x @ x.T`"),
    ("einsum", "write it with `@`, `permute` and `sum`"),
    ("expand_dims", "write `x.unsqueeze(0)`"),
    ("ravel", "write `x.flatten()`"),
    ("reshape_as resize", "write `x.reshape(3, 2)`, or `x.view_as(x)` for another tensor's shape"),
    ("expand_as broadcast_to", "write `x.expand(x.shape)`"),
    ("swapaxes", "write `x.transpose(0, 1)`"),
    ("copy", "write `x.clone()`"),
    ("power", "write `x ** 2`"),
    ("tan", "for a tensor, write `sin(x) / cos(x)`"),
    ("prod", "write `x.flatten().cumprod()[-1]`"),
    ("scatter_ scatter_add_ index_add_", "without the `_` it gives a new tensor: `x = x.scatter(1, [[0], [2]], 5)`"),
    ("median", "write `sort(x.flatten()).values[x.numel() / 2]`"),
    ("numpy", "`x.tolist()` gives the values as arrays"),
    ("cpu cuda", NO_MOVES),
    ("long short double half bfloat16 astype", TYPES),
    ("requires_grad_ Parameter", TRACKING),
    ("forward", "call the model itself: `net(x)`"),
    ("eval", "`net.training(false)` turns dropout off, and `accuracy` and `predict` do so themselves"),
    ("CrossEntropyLoss MSELoss", "a loss is a function: `cross_entropy(x, [0, 1])`, `mse(x, x)`"),
    ("BCELoss BCEWithLogitsLoss", "a loss is a function: `binary_cross_entropy(x, x)`, or `logistic_loss(x, x)` for scores"),
    ("KLDivLoss", "a loss is a function: `kl_div(log_softmax(x), softmax(x))`"),
    ("relu6 hardtanh", "write it with limits, as in `x.clamp(0, 6)`"),
    ("clamp_min clamp_max", "write `x.clamp(min=0)` or `x.clamp(max=1)`"),
    ("selu", "write `1.0507 * elu(x, 1.6733)`"),
    ("celu", "for an alpha of 2, write `2 * elu(x / 2)`"),
    ("mish", "write `x * tanh(softplus(x))`"),
    ("hardsigmoid hardswish", "the first is `clamp(x / 6 + 0.5, 0, 1)`, and the second is `x` times that"),
    ("softmin", "write `softmax(-x)`"),
    ("log1p expm1 exp2", "write `log(1 + x)`, `exp(x) - 1` or `2 ** x`"),
    ("logit", "write `log(x / (1 - x))`"),
    ("logaddexp", "write `stack([x, x]).logsumexp(0)`"),
    ("logspace", "write `10 ** linspace(0, 2, 3)`"),
    ("erfc", "write `1 - erf(x)`"),
    ("sgn", "write `sign(x)`"),
    ("divide multiply subtract", "write `x / x`, `x * x` or `x - x`"),
    ("fmax fmin", "`maximum(x, x)` and `minimum(x, x)` compare two tensors, but keep a NaN"),
    ("isinf", "write `abs(x) == INF`"),
    ("bernoulli", "write `float(rand_like(x) < x)`"),
    ("randint_like", "write `randint(0, 10, x.shape)`"),
    ("dist pairwise_distance pdist", "`(x - x).norm(dim=1)` compares row with row, and `cdist(x, x)` every pair of rows"),
    ("max_pool1d avg_pool1d", "pool pictures one pixel high: `max_pool2d(x.unsqueeze(-2), [1, 2]).squeeze(-2)`, or `avg_pool2d`"),
    ("adaptive_avg_pool1d adaptive_max_pool1d", "for an output size of 1, write `x.mean(-1, true)` or `x.amax(-1, true)`"),
    ("adaptive_max_pool2d", "`global_max_pool()` keeps each channel's largest value"),
    ("conv_transpose1d", "use `conv_transpose2d` on pictures one pixel high, from `x.unsqueeze(-2)`"),
    ("dropout1d dropout2d dropout3d", "to drop whole channels, multiply by a mask such as `dropout(ones(8, 3, 1, 1), 0.5)`"),
    ("instance_norm InstanceNorm1d InstanceNorm2d", "give each channel a group of its own: `group_norm(3, 3, affine=false)`"),
    ("Module ModuleList ParameterList", "write a model as `sequential([linear(2, 8), relu()])`, or as `model(|x| x * 2)`"),
    // Each of these is spelled like something else that is here.
    ("ctc_loss conv3d conv_transpose3d max_pool3d avg_pool3d adaptive_avg_pool3d lp_pool2d \
      max_unpool1d max_unpool2d max_unpool3d bilinear rrelu fold svd det solve lstsq lu cov cross mode cummax cummin \
      logcumsumexp angle arcsin arccos atan2 sinc xlogy renorm index_put", "PyTorch has it, but `learn` does not; `:help` lists what there is"),
    ("DataLoader", "`batches(split, size)` walks through a data set, and `train` does so itself"),
];

#[rustfmt::skip]
pub const PROPERTIES: Table = &[
    ("values indices", "`x.max(1)` gives the values themselves, and `x.argmax(1)` their positions"),
    ("requires_grad", TRACKING),
    ("is_cuda", "`x.device` names the device"),
];

#[rustfmt::skip]
pub const PARAMETERS: Table = &[
    ("requires_grad", TRACKING),
    ("dtype", "convert the argument or the result: `x.to(\"f64\")`"),
    ("device", NO_MOVES),
    ("end sep", TEMPLATES),
    ("in_features out_features in_channels out_channels kernel_size num_parameters", "give a layer's sizes in order, with no names: `conv2d(3, 8, 5)`"),
    ("inplace", "leave it out: the result is always a new tensor"),
];

/// For `sgd(net.parameters(), lr=0.1)`.
pub const OPTIMIZERS: &str =
    "\nhelp: an optimizer meets the parameters only when it steps: `opt = sgd(0.1); opt.step(net)`";

/// A line of advice to put at the end of an error's message, if the table has one.
pub fn advice(table: Table, name: &str) -> Option<String> {
    let row = table.iter().find(|(names, _)| names.split(' ').any(|known| known == name));
    row.map(|(_, advice)| format!("\nhelp: {advice}"))
}

/// The same from [`FUNCTIONS`], where a layer's name, `MaxPool1d`, also finds its function's.
pub fn function_advice(name: &str) -> Option<String> {
    let mut known = FUNCTIONS.iter().flat_map(|(names, _)| names.split(' '));
    let function = known.find(|known| known.replace('_', "").eq_ignore_ascii_case(name));
    advice(FUNCTIONS, name).or_else(|| advice(FUNCTIONS, function?))
}
