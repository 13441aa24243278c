//! The one registry of what scripts can call, with the help for each function.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::signature::Signature;
use super::value::{ANY, fits};
use super::{Call, Interpreter, IntoValue, Launch, Object, Value};
use crate::report::{Report, SourceText};
use crate::system::effects;

pub(super) type Body = Rc<dyn Fn(&Call) -> Result<Value>>;
type Hook<T> = fn(&Interpreter, T) -> Result<Value>;
type Wrapper = fn(&mut dyn FnMut());
type Review = fn(&Interpreter, Option<&anyhow::Error>) -> Result<()>;
type LoopHook = fn(&Interpreter, usize) -> Option<Box<dyn Turns>>;
type Conversion = Box<dyn Fn(&Value, &Interpreter) -> Result<Option<Box<dyn Any>>>>;

/// Runs the turns of one loop, and is dropped at its end.
pub trait Turns {
    /// Calls `body` once. An error of its own counts for more than one of the body's.
    fn take(&mut self, body: &mut dyn FnMut()) -> Result<()>;
}

/// A group of functions in the help.
pub struct Topic {
    pub title: String,
    /// Markdown.
    pub introduction: String,
}

/// A function and its help.
pub struct Entry {
    pub signature: Signature,
    /// Markdown. The first sentence stands alone in lists.
    pub help: String,
    /// Runs by itself at a fresh prompt.
    pub example: String,
    /// A position in [`Library::topics`].
    pub topic: usize,
    /// Whether tests may call it.
    pub tested: bool,
    pub receiver: Option<TypeId>,
    pub(super) suits: fn(&[Value]) -> bool,
    pub(super) body: Body,
}

impl Entry {
    /// Leaves a call to the other functions of this name, unless its unnamed arguments pass a test.
    pub fn only_if(&mut self, suits: fn(&[Value]) -> bool) {
        self.suits = suits;
    }

    /// Keeps tests from running the example, and random input from calling the function.
    /// For what reaches the network, or needs a file or a GPU.
    pub fn untested(&mut self) {
        self.tested = false;
    }
}

/// What is known of one [`Object`] type.
pub(super) struct Class {
    pub name: &'static str,
    pub text: fn(&Value) -> Result<String>,
    pub summary: fn(&Value) -> Result<String>,
    pub reports: fn(&Value) -> Result<Vec<Report>>,
}

/// A property, an indexer, an operator or a built-in function, for certain types.
pub(super) struct Member {
    role: Role,
    types: Vec<TypeId>,
    pub signature: Signature,
    pub effect: Effect,
    pub body: Body,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Call,
    Get,
    Set,
}

/// What a member's result does to its first argument.
#[derive(Clone, Copy)]
pub(super) enum Effect {
    None,
    Replaces,
    /// The result is a pair: the argument's new value, and the call's.
    Splits,
}

#[derive(Default)]
pub struct Library {
    pub topics: Vec<Topic>,
    pub entries: Vec<Entry>,
    pub(super) by_name: BTreeMap<String, Vec<usize>>,
    pub(super) classes: HashMap<TypeId, Class>,
    members: BTreeMap<String, Vec<Member>>,
    pub(super) callables: HashMap<TypeId, Body>,
    pub(super) conversions: HashMap<TypeId, Vec<Conversion>>,
    pub(super) cuda_text: Option<Hook<Arc<SourceText>>>,
    pub(super) launch: Option<Hook<Launch>>,
    pub(super) no_grad: Option<Wrapper>,
    pub(super) each_loop: Option<LoopHook>,
    pub(super) after_entry: Option<Review>,
    is_registering_pure: bool,
}

fn body<R: IntoValue>(run: impl Fn(&Call) -> Result<R> + 'static) -> Body {
    Rc::new(move |call| run(call).map(R::into_value))
}

fn noted(body: Body, is_pure: bool) -> Body {
    if is_pure {
        return body;
    }
    Rc::new(move |call| {
        effects::note();
        body(call)
    })
}

impl Library {
    /// Starts a topic. The functions registered next belong to it.
    pub fn topic(&mut self, title: &str, introduction: &str) {
        self.topics.push(Topic { title: title.into(), introduction: introduction.into() });
    }

    /// Registers functions whose results depend on their arguments alone, and which change nothing
    /// unless they call [`effects::note`]. Any other function counts as an effect, as does a setter.
    pub fn pure(&mut self, register: impl FnOnce(&mut Self)) {
        self.is_registering_pure = true;
        register(self);
        self.is_registering_pure = false;
    }

    /// Adds a function, which can also be called as a method of its first argument.
    ///
    /// In the signature, `name?` is optional and `name...` takes any number of arguments. Functions
    /// may share a name if they take different numbers of arguments: `relu()` and `relu(x)`.
    pub fn function<R: IntoValue>(
        &mut self,
        signature: &str,
        help: &str,
        example: &str,
        run: impl Fn(&Call) -> Result<R> + 'static,
    ) -> &mut Entry {
        self.add(None, signature, help, example, body(run))
    }

    /// Adds a function that is chosen only when its first argument is a `T`, and then ahead of any
    /// plain function of that name. Write it as `library.method::<T, _>(…)`.
    pub fn method<T: Object, R: IntoValue>(
        &mut self,
        signature: &str,
        help: &str,
        example: &str,
        run: impl Fn(&Call) -> Result<R> + 'static,
    ) -> &mut Entry {
        self.add(Some(TypeId::of::<T>()), signature, help, example, body(run))
    }

    /// Lets scripts hold, print and name values of type `T`.
    pub fn object<T: Object>(&mut self) {
        fn with<T: Object, R>(value: &Value, read: fn(&T) -> Result<R>) -> Result<R> {
            read(&*value.read_lock::<T>().context("the value is being changed")?)
        }
        let class = Class {
            name: T::NAME,
            text: |value| with(value, T::text),
            summary: |value| with(value, T::summary),
            reports: |value| with(value, T::reports),
        };
        self.classes.insert(TypeId::of::<T>(), class);
    }

    /// `object.name`. Write it as `library.property("len", |split: &Split| Ok(split.len))`.
    pub fn property<T: Object, R: IntoValue>(
        &mut self,
        name: &str,
        get: impl Fn(&T) -> Result<R> + 'static,
    ) {
        let run = body(move |call| get(&call.get(0)?));
        self.add_member(Role::Get, name, &[TypeId::of::<T>()], Effect::None, run);
    }

    /// A property that needs its [`Call`]; the object is argument 0.
    pub fn getter<T: Object>(&mut self, name: &str, get: fn(&Call) -> Result<Value>) {
        self.add_member(Role::Get, name, &[TypeId::of::<T>()], Effect::None, body(get));
    }

    /// `object.name = value`; the value is argument 1.
    pub fn setter<T: Object>(&mut self, name: &str, set: fn(&Call) -> Result<()>) {
        let signature = format!("{name}({}, value)", T::NAME);
        self.add_member(Role::Set, &signature, &[TypeId::of::<T>(), ANY], Effect::None, body(set));
    }

    /// `left SYMBOL right` where either side is a `T`.
    pub fn operator<T: Object>(
        &mut self,
        symbol: &str,
        run: impl Fn(&Call) -> Result<Value> + 'static,
    ) {
        let (own, run) = (TypeId::of::<T>(), body(run));
        let signature = format!("{symbol}(left, right)");
        self.add_member(Role::Call, &signature, &[own, ANY], Effect::None, run.clone());
        self.add_member(Role::Call, &signature, &[ANY, own], Effect::None, run);
    }

    /// `object SYMBOL= right`, where that is more than `object = object SYMBOL right`. The result
    /// becomes the variable's value.
    pub fn assignment<T: Object>(
        &mut self,
        symbol: &str,
        run: impl Fn(&Call) -> Result<Value> + 'static,
    ) {
        let (signature, types) = (format!("{symbol}=(left, right)"), [TypeId::of::<T>(), ANY]);
        self.add_member(Role::Call, &signature, &types, Effect::Replaces, body(run));
    }

    /// `-object` or `!object`.
    pub fn unary<T: Object>(&mut self, symbol: &str, run: fn(&Call) -> Result<Value>) {
        self.replace(symbol, &[TypeId::of::<T>()], run);
    }

    /// `object[index]`; the index is argument 1.
    pub fn indexer<T: Object>(&mut self, get: fn(&Call) -> Result<Value>) {
        let signature = format!("[]({}, index)", T::NAME);
        self.add_member(Role::Get, &signature, &[TypeId::of::<T>(), ANY], Effect::None, body(get));
    }

    /// `object[index] = value`; the index is argument 1 and the value argument 2.
    pub fn index_setter<T: Object>(&mut self, set: fn(&Call) -> Result<()>) {
        let signature = format!("[]({}, index, value)", T::NAME);
        let types = [TypeId::of::<T>(), ANY, ANY];
        self.add_member(Role::Set, &signature, &types, Effect::None, body(set));
    }

    /// `object(arguments)`; the object itself is argument 0.
    pub fn callable<T: Object>(&mut self, run: fn(&Call) -> Result<Value>) {
        self.callables.insert(TypeId::of::<T>(), noted(body(run), self.is_registering_pure));
    }

    /// Lets an argument that should be a `T` be some other value. `convert` gives `Ok(None)` for
    /// what it does not know. `T` may be an [`Object`], `f64` or `Vec<Value>`; with the last,
    /// `for` can also walk the object.
    pub fn conversion<T: 'static>(
        &mut self,
        convert: fn(&Value, &Interpreter) -> Result<Option<T>>,
    ) {
        self.conversions.entry(TypeId::of::<T>()).or_default().push(Box::new(
            move |value, interpreter| {
                Ok(convert(value, interpreter)?
                    .map(|converted| Box::new(converted) as Box<dyn Any>))
            },
        ));
    }

    /// Says what to do with a run of CUDA declarations in a script. The text is padded with blank
    /// lines so that its line numbers are those of the script.
    pub fn on_cuda_text(&mut self, run: Hook<Arc<SourceText>>) {
        self.cuda_text = Some(run);
    }

    /// Says what `name<<<grid, block>>>(arguments)` does.
    pub fn on_launch(&mut self, run: Hook<Launch>) {
        self.launch = Some(run);
    }

    /// Says what `no_grad { … }` does around its block.
    pub fn on_no_grad(&mut self, run: Wrapper) {
        self.no_grad = Some(run);
    }

    /// Says what runs a loop's turns, if anything, given a number that stands for the loop's place.
    pub fn on_loop(&mut self, begin: LoopHook) {
        self.each_loop = Some(begin);
    }

    /// Says what to do when an entry or a script has run, given the error that ended it, if any.
    pub fn after_entry(&mut self, run: Review) {
        self.after_entry = Some(run);
    }

    /// Adds a built-in function or operator for exactly these types, ahead of any that Rhai has.
    pub fn replace(&mut self, signature: &str, types: &[TypeId], run: fn(&Call) -> Result<Value>) {
        self.add_member(Role::Call, signature, types, Effect::None, body(run));
    }

    /// Like [`Self::replace`], where the result becomes the value of the first argument.
    pub fn replace_in_place(
        &mut self,
        signature: &str,
        types: &[TypeId],
        run: fn(&Call) -> Result<Value>,
    ) {
        self.add_member(Role::Call, signature, types, Effect::Replaces, body(run));
    }

    /// Like [`Self::replace`], where the result is the first argument's new value, and the call's.
    pub fn replace_and_split(
        &mut self,
        signature: &str,
        types: &[TypeId],
        run: fn(&Call) -> Result<(Value, Value)>,
    ) {
        let pair = body(move |call| run(call).map(Value::from));
        self.add_member(Role::Call, signature, types, Effect::Splits, pair);
    }

    /// The member that fits best: the types of earlier arguments count first, and of two members
    /// for the same types, the later wins.
    pub(super) fn member(&self, role: Role, name: &str, types: &[TypeId]) -> Option<&Member> {
        let members = self.members.get(name)?.iter();
        let exactness = |member: &&Member| {
            member.types.iter().fold(0, |bits, &own| 2 * bits + u32::from(own != ANY))
        };
        members
            .filter(|member| member.role == role && fits(&member.types, types))
            .max_by_key(exactness)
    }

    pub(super) fn has_member(&self, role: Role, name: &str) -> bool {
        self.members.get(name).is_some_and(|members| members.iter().any(|own| own.role == role))
    }

    /// Every function's name, in alphabetical order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Entry> {
        self.by_name.get(name).into_iter().flatten().map(|&index| &self.entries[index])
    }

    /// The properties of one type.
    pub fn properties(&self, owner: TypeId) -> impl Iterator<Item = &str> {
        let names = self.members.keys().map(String::as_str);
        names.filter(move |name| self.member(Role::Get, name, &[owner]).is_some())
    }

    /// The functions that are meant for a first argument of one type, or for any.
    pub fn methods(&self, owner: TypeId) -> impl Iterator<Item = &str> {
        let fits = move |entry: &&Entry| {
            entry.receiver.is_none_or(|receiver| receiver == owner)
                && entry.signature.parameter(0).is_some()
        };
        self.entries.iter().filter(fits).map(|entry| entry.signature.name.as_str())
    }

    fn add(
        &mut self,
        receiver: Option<TypeId>,
        signature: &str,
        help: &str,
        example: &str,
        body: Body,
    ) -> &mut Entry {
        let (signature, index) = (Signature::parse(signature), self.entries.len());
        self.by_name.entry(signature.name.clone()).or_default().push(index);
        let (help, example, topic) = (help.into(), example.into(), self.topics.len() - 1);
        let body = noted(body, self.is_registering_pure);
        self.entries.push(Entry {
            signature,
            help,
            example,
            topic,
            tested: true,
            receiver,
            suits: |_| true,
            body,
        });
        &mut self.entries[index]
    }

    fn add_member(
        &mut self,
        role: Role,
        signature: &str,
        types: &[TypeId],
        effect: Effect,
        body: Body,
    ) {
        let (signature, types) = (Signature::parse(signature), types.to_vec());
        let body = noted(body, self.is_registering_pure && role != Role::Set);
        let members = self.members.entry(signature.name.clone()).or_default();
        members.push(Member { role, types, signature, effect, body });
    }
}
