//! Data sets at the prompt.

mod examples;
mod ranges;
mod subsets;

use anyhow::{Result, anyhow};

pub use examples::load_image;
pub use ranges::positions;

use crate::data::{self, Dataset, ReadOptions, Split};
use crate::language::{Call, Library, Object, Value};
use crate::report::Report;

impl Object for Dataset {
    const NAME: &'static str = "data set";

    fn text(&self) -> Result<String> {
        Ok(data::summary(self))
    }

    fn reports(&self) -> Result<Vec<Report>> {
        Ok(data::describe(self))
    }
}

impl Object for Split {
    const NAME: &'static str = "split";

    fn text(&self) -> Result<String> {
        let labels = if self.columns.len() > 1 { "with" } else { "without" };
        Ok(format!("{} examples of shape {:?}, {labels} labels", self.len, input_shape(self)))
    }
}

pub fn register(library: &mut Library) {
    library.topic(
        "Data",
        "A *data set* has the splits `.train`, `.validation` and `.test`, and `.name`, `.source` \
         (`\"sample\"` or `\"full\"`), `.shape`, `.classes` and, for a table, `.features`.\n\n\
         A *split* has `.len`, `.shape`, and its inputs and labels as the tensors `.x` and `.y`. \
         Pictures are `[examples, channels, height, width]`, from 0 to 1. `split[3]` is one example \
         with its own `.x` and `.y`; `split[0..100]`, `split[[4, 2]]` and `split[split.y == 3]` are smaller splits. \
         Where a split is wanted, a data set stands for its training split.",
    );
    library.object::<Dataset>();
    library.object::<Split>();
    library.conversion::<Split>(|value, _| {
        Ok(value.read_lock::<Dataset>().map(|dataset| dataset.train.clone()))
    });
    register_properties(library);

    library.function(
        "dataset(name)",
        "A data set by name: all of it once it has been fetched or imported, and until then its \
         built-in sample, if it has one. `:data` lists the names. `dataset(name, stand_in)` gives \
         the second set while the first is not here, and `.name` says which it is.",
        "d = dataset(\"mnist\"); print(d.source); d.train.len",
        |call| data::load(&call.get::<String>(0)?),
    ).only_if(|given| given.iter().all(Value::is_string));
    library
        .function(
            "read_data(path, options?)",
            "Reads a data set from your own file, folder or archive, without importing it. The \
             options are those of `learn data import`: `label`, `text`, `pairs`, `numbers`, \
             `categories` and `ignore` name columns; `header`, `skip` and `keep` name lines; and \
             there are `separator`, `decimal`, `missing`, `exact`, `pixels` and `size`.",
            "d = read_data(\"penguins.csv\", #{label: \"species\", ignore: [\"year\"]})",
            read_data,
        )
        .untested();
    examples::register(library);
    subsets::register(library);
}

fn register_properties(library: &mut Library) {
    library.property("name", |dataset: &Dataset| Ok(dataset.name.clone()));
    library.property("source", |dataset: &Dataset| Ok(dataset.source.to_string()));
    library.property("classes", |dataset: &Dataset| Ok(dataset.classes.clone()));
    library.property("features", |dataset: &Dataset| Ok(dataset.features.clone()));
    library.property("shape", |dataset: &Dataset| Ok(input_shape(&dataset.train)));
    library.property("train", |dataset: &Dataset| Ok(dataset.train.clone()));
    library.property("validation", |dataset: &Dataset| Ok(dataset.validation.clone()));
    library.property("test", |dataset: &Dataset| Ok(dataset.test.clone()));
    library.property("len", |split: &Split| Ok(split.len));
    library.property("shape", |split: &Split| Ok(input_shape(split)));
    library.method::<Split, _>(
        "len(split)",
        "How many examples a split has.",
        "len(dataset(\"mnist\").test)",
        |call| Ok(call.get::<Split>(0)?.len),
    );
}

fn input_shape(split: &Split) -> Vec<usize> {
    split.columns.first().map(|inputs| inputs.shown_shape()).unwrap_or_default()
}

fn read_data(call: &Call) -> Result<Dataset> {
    let names = ReadOptions::ALL.map(|[name, ..]| name);
    let (given, mut options) = (call.options(1, &names)?, ReadOptions::default());
    for name in names {
        let Some(value) = given.get::<Value>(name)? else { continue };
        let items = value.clone().try_cast::<Vec<Value>>().unwrap_or_else(|| vec![value]);
        options.set(name, &items.iter().map(Value::to_string).collect::<Vec<_>>().join(","))?;
    }
    let path = call.interpreter.input_path(&call.get::<String>(0)?)?;
    let confinement = call.interpreter.confinement();
    let dataset = data::read(&path, &options, confinement.as_ref()).map_err(|error| {
        let message = format!("{error:#}");
        let named =
            names.iter().filter_map(|name| Some((message.find(&format!("--{name}"))?, name)));
        match named.min() {
            Some((_, name)) => {
                anyhow!("{message}\nhelp: here, write read_data(path, #{{{name}: ...}})")
            }
            None => error,
        }
    })?;
    for note in &dataset.notes {
        call.show(Report::Note(note.clone()))?;
    }
    Ok(dataset)
}
