//! Whole texts, and data for models that predict the next character.

use anyhow::{Context, Result, ensure};

use crate::data::text::characters;
use crate::data::{Dataset, Split};
use crate::language::{Call, IntoValue, Library, Value};
use crate::system::files;

/// The most that a string may grow by in one step.
const MOST_BYTES: u64 = 256 << 20;

pub fn register(library: &mut Library) {
    library
        .function(
            "read_text(path)",
            "A text file as a string, whichever its encoding. Lines end in `\\n`. A plain name is \
             looked for in your folder, the working folder and then the open lesson's.",
            "book = read_text(\"book.txt\")",
            read_text,
        )
        .untested();
    library.function(
        "characters(text)",
        "A data set like `dataset(\"shakespeare\")`. Each example is a character's id, in the text's \
         order, and its label is the next one's. The last tenth is `.test`, and `.text` is the whole.",
        "d = characters(\"to be or not to be\");  vocabulary(d).decode(d.train.y[:5])",
        |call| characters(&call.get::<String>(0)?),
    );
    library.property("text", |dataset: &Dataset| {
        let missing = || format!("`{}` was not made from one whole text", dataset.name);
        dataset.text.as_deref().map(str::to_owned).with_context(missing)
    });
    library.function(
        "windows(data, length, stride?)",
        "Joins each `length` consecutive examples of a split into one, as a transformer takes them. \
         Windows start `stride` apart, and unless that is given they do not overlap. In a data set, \
         `stride` applies only to the training split.",
        "windows(characters(\"to be or not to be\"), 4).train.x",
        windows,
    );
}

fn read_text(call: &Call) -> Result<String> {
    let path = call.interpreter.input_path(&call.get::<String>(0)?)?;
    let shown = path.display();
    let file = path.metadata().with_context(|| format!("cannot read {shown}"))?;
    ensure!(file.is_file(), "cannot read {shown}: it is not an ordinary file");
    ensure!(file.len() <= MOST_BYTES, "{shown} is too large for a string: the limit is 256 MB");
    let text = files::read_text(&path)?;
    ensure!(!text.contains('\0'), "{shown} is not text: it holds zero bytes");
    Ok(text)
}

fn windows(call: &Call) -> Result<Value> {
    let length = call.get(1)?;
    let train = call.get::<Split>(0)?.windows(length, call.get_or(2, length)?)?;
    if !call.is::<Dataset>(0) {
        return Ok(train.into_value());
    }
    let dataset = call.get::<Dataset>(0)?;
    let others = |split: &Split| match split.len < length {
        true => Ok(Split::default()),
        false => split.windows(length, length),
    };
    let (validation, test) = (others(&dataset.validation)?, others(&dataset.test)?);
    Ok(Dataset { train, validation, test, ..dataset }.into_value())
}
