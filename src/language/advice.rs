//! Works out what a learner probably meant by a name or a call that has failed.

use super::equivalents::{self, PROPERTIES, VARIABLES};
use super::eval::Arguments;
use super::finding::Mistake;
use super::registry::Role;
use super::{Interpreter, Value};
use crate::report::words::{counted, did_you_mean, with_article};

impl Interpreter {
    pub(super) fn unknown_variable(&self, name: &str) -> Mistake {
        let advice = command_advice(name)
            .or_else(|| equivalents::advice(VARIABLES, name))
            .unwrap_or_else(|| did_you_mean(name, self.variable_names()));
        Mistake::UnknownVariable { name: name.into(), advice }
    }

    /// Why nothing called `name` takes these arguments, which are all in `rest` or `named`.
    pub(super) fn no_fitting_function(&self, name: &str, arguments: &Arguments) -> Mistake {
        let library = self.library();
        if let Some(own) = self.own_functions(name).first() {
            return Mistake::argument_count(own, arguments.count());
        }
        let forms: Vec<_> =
            library.named(name).map(|entry| format!("`{}`", entry.signature.text)).collect();
        if !forms.is_empty() {
            let advice =
                format!("\nhelp: call it as {}; `:help {name}` has an example", forms.join(" or "));
            let given = counted(arguments.count(), "argument");
            return Mistake::BadArguments { name: name.into(), given, advice };
        }
        if let Some(value) = self.get(name) {
            return Mistake::NotCallable { name: Some(name.into()), found: self.describe(&value) };
        }
        let advice = command_advice(name).or_else(|| equivalents::function_advice(name));
        if self.0.standard.has(name) || library.has_member(Role::Call, name) {
            let types: Vec<_> =
                arguments.rest.iter().map(|value| with_article(&self.type_name(value))).collect();
            let given = match (&arguments.named[..], &types[..]) {
                ([(first, _), ..], _) => format!("`{first}=`: its arguments go in order"),
                (_, []) => "no arguments".into(),
                _ => types.join(" and "),
            };
            return Mistake::BadArguments {
                name: name.into(),
                given,
                advice: advice.unwrap_or_default(),
            };
        }
        let advice = advice.unwrap_or_else(|| {
            if library.has_member(Role::Get, name) {
                return format!("\nhelp: it is a property, with no brackets: `x.{name}`");
            }
            let own = self.script_functions();
            did_you_mean(name, own.iter().map(|(name, _)| name.as_str()).chain(library.names()))
        });
        Mistake::UnknownFunction { name: name.into(), advice }
    }

    pub(super) fn unknown_property(&self, owner: &Value, name: &str) -> Mistake {
        let known: Vec<&str> = self.library().properties(owner.type_id()).collect();
        let owner = self.type_name(owner);
        let equivalent = equivalents::advice(PROPERTIES, name).filter(|_| owner == "tensor");
        let advice = match equivalent.unwrap_or_else(|| did_you_mean(name, &known)) {
            _ if self.library().named(name).next().is_some() => {
                format!("\nhelp: it is a function: `.{name}()`")
            }
            advice if advice.is_empty() && !known.is_empty() => {
                format!("\nit has: {}", known.join(", "))
            }
            advice => advice,
        };
        Mistake::UnknownProperty { owner, name: name.into(), advice }
    }

    pub(super) fn read_only(&self, owner: &Value, name: &str) -> Mistake {
        let advice = equivalents::advice(PROPERTIES, name).unwrap_or_default();
        Mistake::ReadOnlyProperty { owner: self.type_name(owner), name: name.into(), advice }
    }

    pub(super) fn wrong_type(&self, wanted: &str, found: &Value) -> Mistake {
        Mistake::WrongType { wanted: wanted.into(), found: self.type_name(found) }
    }
}

fn command_advice(name: &str) -> Option<String> {
    let command = match name {
        "exit" => "quit",
        "help" | "quit" | "lesson" | "lessons" | "next" | "hint" | "check" => name,
        _ => return None,
    };
    Some(format!("\nhelp: commands start with a colon: `:{command}`"))
}
