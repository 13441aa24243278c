//! What a function can reach through its variables, and by which names.

use std::collections::{BTreeSet, HashSet, VecDeque};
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

/// The ways in which some code goes into a value, each as the members that it spells out in turn:
/// `["0", "up"]` for `blocks[0].up`. One that has come to its end may go on anywhere.
type Picks = BTreeSet<Vec<String>>;

struct Search<'a> {
    found: Reach,
    interpreter: &'a Interpreter,
    unvisited: VecDeque<(String, Value, Picks)>,
    /// The prompt's names that have been looked up, and the closures that have been opened.
    names: HashSet<(Name, Picks)>,
    closures: HashSet<(*const Definition, *const Cell)>,
}

impl Interpreter {
    /// Searches the variables of `function`, and of the functions that it names.
    pub(super) fn reach(&self, function: &Value) -> Reach {
        let unvisited = VecDeque::from([(String::new(), function.clone(), Picks::new())]);
        let (names, closures, found) = Default::default();
        let mut search = Search { found, interpreter: self, unvisited, names, closures };
        for _ in 0..MOST_VISITS {
            let Some((path, value, picks)) = search.unvisited.pop_front() else { break };
            if let Ok(items) = value.as_array_ref() {
                let items = items.iter().enumerate().filter(|_| items.len() <= LONGEST_ARRAY);
                search.enter(&path, items.map(|(index, item)| (index.to_string(), item)), &picks);
            } else if let Some(map) = value.read_lock::<Map>() {
                search.enter(&path, map.iter().map(|(key, item)| (key.to_string(), item)), &picks);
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
    /// Goes on to the members that are picked, or to all if the code may use the whole.
    fn enter<'v>(
        &mut self,
        path: &str,
        all: impl Iterator<Item = (String, &'v Value)>,
        picks: &Picks,
    ) {
        let all = Vec::from_iter(all);
        // A function in a map may use its neighbours, through `this`.
        let is_data = |own: &String| all.iter().any(|(key, it)| key == own && !it.is::<Pointer>());
        let is_narrow =
            !picks.is_empty() && picks.iter().all(|pick| pick.first().is_some_and(is_data));
        for (key, item) in &all {
            let own = picks.iter().filter(|pick| is_narrow && pick[0] == *key);
            let rest: Picks = own.map(|pick| pick[1..].to_vec()).collect();
            if !(is_narrow && rest.is_empty()) {
                self.add(path, key, item, rest);
            }
        }
    }

    fn add(&mut self, path: &str, name: &str, value: &Value, picks: Picks) {
        if !(value.is_int() || value.is_float() || value.is_string()) {
            let dot = if path.is_empty() { "" } else { "." };
            self.unvisited.push_back((format!("{path}{dot}{name}"), value.clone(), picks));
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
                        let name = &definition.slots[capture.own];
                        self.add(path, name, &value, picks(definition.text(), name));
                    }
                }
                vec![definition.clone()]
            }
        };
        for definition in definitions {
            let members = definition.text().split(['.', '"']).skip(1).filter_map(|rest| {
                let word = rest.split(|c| !is_in_word(c)).next()?;
                word.starts_with(|c: char| !c.is_ascii_digit()).then(|| word.to_owned())
            });
            self.found.members.extend(members);
            let curried = definition.parameters().iter().zip(&pointer.curried);
            curried.for_each(|(name, value)| self.add(path, name, value, Picks::new()));
            definition.free_names.iter().for_each(|name| self.look_up(name, definition.text()));
        }
    }

    fn look_up(&mut self, name: &Name, code: &str) {
        let picks = picks(code, name);
        if !self.names.insert((name.clone(), picks.clone())) {
            return;
        }
        let cell = self.interpreter.0.variables.borrow().get(&**name).cloned();
        if let Some(value) = cell.as_ref().and_then(|cell| cell.try_borrow().ok()) {
            self.add("", name, &value, picks);
        }
        let name = name.trim_start_matches('.');
        if self.interpreter.has_function(name) {
            self.add("", "", &Value::from(Pointer::named(name)), Picks::new());
        }
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// What follows each mention of a variable. A namesake can only add to that.
fn picks(code: &str, name: &str) -> Picks {
    let mentions = code.match_indices(name).map(|(at, _)| (&code[..at], &code[at + name.len()..]));
    let is_word = |(before, after): &(&str, &str)| {
        !before.ends_with(is_in_word) && !after.starts_with(is_in_word)
    };
    let spelled = |(_, mut rest)| {
        let mut pick = Vec::new();
        while let Some((own, after)) = member(rest) {
            pick.push(own.to_owned());
            rest = after;
        }
        pick
    };
    mentions.filter(is_word).map(spelled).collect()
}

/// The `up` of code that starts with `.up` or `["up"]`, or the `0` of `[0]`, and the code after that.
fn member(code: &str) -> Option<(&str, &str)> {
    if let Some(rest) = code.strip_prefix('.') {
        return Some(rest.split_at(rest.find(|c| !is_in_word(c)).unwrap_or(rest.len())));
    }
    let (index, rest) = code.strip_prefix('[')?.split_once(']')?;
    let quoted = index.strip_prefix('"').and_then(|word| word.strip_suffix('"'));
    Some((quoted.or_else(|| index.parse::<usize>().is_ok().then_some(index))?, rest))
}
