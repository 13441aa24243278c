//! What a function can reach through its variables, and by which names.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use rhai::Map;

use super::eval::Cell;
use super::function::{Pointer, Target};
use super::syntax::tree::{Definition, Name};
use super::{Interpreter, Value};

/// A model's layers lie in short arrays. A longer one is data, and is not searched.
const LONGEST_ARRAY: usize = 4096;
const MOST_VISITS: usize = 1 << 20;

#[derive(Default)]
pub struct Reach {
    /// Each has a path through arrays, maps and the closures in them, as in `blocks.0.up`. The
    /// nearest come first.
    pub objects: Vec<(String, Value)>,
    /// The words that may pick a member: the `up` of `block.up` or of `block["up"]`.
    pub members: HashSet<String>,
}

struct Search<'a> {
    found: Reach,
    interpreter: &'a Interpreter,
    unvisited: VecDeque<(String, Value)>,
    /// The prompt's names that have been looked up, and the closures that have been opened.
    names: HashSet<Name>,
    closures: HashSet<(*const Definition, *const Cell)>,
}

impl Interpreter {
    /// Searches the variables of `function`, and of the functions that it names.
    pub(super) fn reach(&self, function: &Value) -> Reach {
        let unvisited = VecDeque::from([(String::new(), function.clone())]);
        let (names, closures, found) = Default::default();
        let mut search = Search { found, interpreter: self, unvisited, names, closures };
        for _ in 0..MOST_VISITS {
            let Some((path, value)) = search.unvisited.pop_front() else { break };
            if let Ok(items) = value.as_array_ref() {
                let items = items.iter().enumerate().filter(|_| items.len() <= LONGEST_ARRAY);
                items.for_each(|(index, item)| search.add(&path, &index.to_string(), item));
            } else if let Some(map) = value.read_lock::<Map>() {
                map.iter().for_each(|(key, item)| search.add(&path, key, item));
            } else if let Some(pointer) = value.read_lock::<Pointer>() {
                search.open(&path, &pointer);
            } else if self.is_object(&value) {
                search.found.objects.push((path, value.clone()));
            }
        }
        search.found
    }

    /// The variables that these names lead to through functions, but for those that hold only a
    /// function.
    pub fn data_behind(&self, names: impl IntoIterator<Item = String>) -> Vec<String> {
        let (mut unvisited, mut seen, mut data) =
            (Vec::from_iter(names), HashSet::new(), Vec::new());
        while let Some(name) = unvisited.pop() {
            if !seen.insert(name.clone()) {
                continue;
            }
            let mut definitions = self.own_functions(&name);
            if let Some(value) = self.get(&name) {
                let pointer = value.try_cast::<Pointer>().filter(|it| it.curried.is_empty());
                match pointer.map(|pointer| pointer.target) {
                    Some(Target::Named(other)) => unvisited.push(other.to_string()),
                    Some(Target::Closure(own, cells)) if cells.is_empty() => definitions.push(own),
                    _ => data.push(name),
                }
            }
            unvisited.extend(definitions.iter().flat_map(|it| &it.free_names).map(Name::to_string));
        }
        data
    }
}

impl Search<'_> {
    fn add(&mut self, path: &str, name: &str, value: &Value) {
        if !(value.is_int() || value.is_float() || value.is_string()) {
            let dot = if path.is_empty() { "" } else { "." };
            self.unvisited.push_back((format!("{path}{dot}{name}"), value.clone()));
        }
    }

    fn open(&mut self, path: &str, pointer: &Pointer) {
        let definitions = match &pointer.target {
            Target::Named(name) => self.interpreter.own_functions(name),
            Target::Closure(definition, cells) => {
                if !self.closures.insert((Rc::as_ptr(definition), cells.as_ptr())) {
                    return;
                }
                for (capture, cell) in definition.captures.iter().zip(cells.iter()) {
                    if let Ok(value) = cell.try_borrow() {
                        self.add(path, &definition.slots[capture.own], &value);
                    }
                }
                vec![definition.clone()]
            }
        };
        for definition in definitions {
            let members = definition.text().split(['.', '"']).skip(1).filter_map(|rest| {
                let word = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
                word.starts_with(|c: char| !c.is_ascii_digit()).then(|| word.to_owned())
            });
            self.found.members.extend(members);
            let curried = definition.parameters().iter().zip(&pointer.curried);
            curried.for_each(|(name, value)| self.add(path, name, value));
            definition.free_names.iter().for_each(|name| self.look_up(name));
        }
    }

    fn look_up(&mut self, name: &Name) {
        if !self.names.insert(name.clone()) {
            return;
        }
        let cell = self.interpreter.0.variables.borrow().get(&**name).cloned();
        if let Some(value) = cell.as_ref().and_then(|cell| cell.try_borrow().ok()) {
            self.add("", name, &value);
        }
        let name = name.trim_start_matches('.');
        if self.interpreter.has_function(name) {
            self.unvisited.push_back((String::new(), Value::from(Pointer::named(name))));
        }
    }
}
