//! Values, and the calls, fields and indices that follow them.

use std::collections::HashSet;

use super::operators::whole;
use super::{Parsed, Parser};
use crate::language::Value;
use crate::language::finding::Mistake;
use crate::language::syntax::slashes::{self, Divisor};
use crate::language::syntax::tree::{Call, Callee, Expr, Kind, Launch, Member, Name, Selector};
use crate::language::syntax::{TokenKind, literals};

/// How far after a `<` to look for the `> <<<` of a launch.
const MAX_TEMPLATE_TOKENS: usize = 100;

impl Parser<'_> {
    pub fn primary(&mut self) -> Parsed {
        let (text, span) = (self.peek(), self.span());
        let kind = match (self.kind(), text) {
            _ if self.starts_control() => return self.control(),
            (Some(TokenKind::Number | TokenKind::Text), _) => Kind::Literal(self.literal()?),
            (Some(TokenKind::Template), _) => self.template()?,
            (_, "|" | "||") => self.closure()?,
            (_, "return" | "break" | "continue" | "throw") => self.jump()?,
            _ if self.tokens.is_name(self.at) => self.named()?,
            _ if self.accept("true") || self.accept("false") => {
                Kind::Literal((text == "true").into())
            }
            _ if self.accept("this") => {
                self.scopes.current.uses_this = true;
                Kind::This
            }
            _ if self.accept("[") => Kind::Array(self.list("]", "this array", Self::expression)?),
            _ if self.accept("#{") => self.map()?,
            _ if self.accept("(") => {
                if self.accept(")") {
                    return Ok(Expr::nothing(span));
                }
                let inside = self.with_lines(false, Self::expression)?;
                return self.expect(")", "after this expression").map(|()| inside);
            }
            _ => return self.expected("a value"),
        };
        Ok(Expr { kind, span })
    }

    fn literal(&mut self) -> Parsed<Value> {
        let value = match self.kind() {
            Some(TokenKind::Number) => literals::number(self.peek(), false),
            _ => literals::quoted(self.peek(), || self.source.position(self.span().start).1),
        };
        let value = value.or_else(|mistake| self.fail(mistake))?;
        self.advance();
        Ok(value)
    }

    fn template(&mut self) -> Parsed<Kind> {
        let mut parts = Vec::new();
        loop {
            let (written, span) = (self.tokens.all[self.at].text, self.advance());
            let is_last = !self.accept("${");
            let text = literals::template(written, parts.is_empty(), is_last);
            parts.push(Expr { kind: Kind::Literal(text.into()), span });
            if is_last {
                return Ok(Kind::Template(parts));
            }
            parts.push(self.rest_of_block(false)?);
        }
    }

    fn map(&mut self) -> Parsed<Kind> {
        let mut seen = HashSet::new();
        let fields = self.list("}", "this map", |parser| {
            let span = parser.span();
            let name: Name = match parser.kind() {
                Some(TokenKind::Text) => parser.literal()?.to_string().into(),
                _ => parser.word("for the field")?.into(),
            };
            if !seen.insert(name.clone()) {
                return parser.fail_at(span, Mistake::NameGivenTwice { name: name.to_string() });
            }
            parser.expect(":", "after the field's name")?;
            Ok((name, parser.expression()?))
        })?;
        Ok(Kind::Map(fields))
    }

    /// A variable, a call or a launch.
    fn named(&mut self) -> Parsed<Kind> {
        let name = self.name("here")?;
        let (start, template_arguments) = (self.at, self.template_arguments());
        if self.peek() == "<<<" {
            let tokens = self.tokens;
            let names = (start..self.at).filter(|&at| tokens.is_name(at)).map(|at| tokens.text(at));
            let template_variables = names.map(|name| self.scopes.find(name)).collect();
            let kernel = self.scopes.find(name);
            let (configuration, arguments) = self.launch()?;
            let launch =
                Launch { kernel, template_arguments, template_variables, configuration, arguments };
            return Ok(Kind::Launch(Box::new(launch)));
        }
        if self.goes_on() && self.accept("(") {
            let callee = Callee::Name(self.scopes.find(name));
            return self.call(callee, Vec::new());
        }
        Ok(Kind::Variable(self.scopes.read(name)))
    }

    /// Steps over the `<16, float>` of a launch. It is C++, and is kept as text.
    fn template_arguments(&mut self) -> Option<String> {
        if self.peek() != "<" {
            return None;
        }
        let mut depth = 0;
        let last = self.tokens.level(self.at).take(MAX_TEMPLATE_TOKENS).find(|&at| {
            depth += match self.tokens.text(at) {
                "<" => 1,
                closers @ (">" | ">>" | ">>>") => -(closers.len() as isize),
                _ => 0,
            };
            depth <= 0 || matches!(self.tokens.text(at), ";" | "{")
        });
        let last = last.filter(|&last| depth == 0 && self.tokens.text(last + 1) == "<<<")?;
        let written = &self.source.text[self.span().end..self.tokens.all[last].span.end - 1];
        self.at = last + 1;
        Some(written.trim().to_owned())
    }

    /// The configuration and the arguments.
    fn launch(&mut self) -> Parsed<(Vec<Expr>, Vec<Expr>)> {
        let (span, rest) = (self.advance(), &self.tokens.all[self.at..]);
        let ends_in_list = rest.last().is_none_or(|last| last.text == ",");
        if ends_in_list || rest.iter().any(|token| token.text == ">>>") {
            let configuration = self.list(">>>", "the launch's configuration", Self::expression)?;
            if self.accept("(") {
                let arguments = self.list(")", "the arguments of this launch", Self::expression)?;
                return Ok((configuration, arguments));
            }
        }
        self.fail_at(span, Mistake::IncompleteLaunch)
    }

    /// What follows the `(` of a call.
    fn call(&mut self, callee: Callee, mut arguments: Vec<Expr>) -> Parsed<Kind> {
        let mut named: Vec<(Name, Expr)> = Vec::new();
        self.list(")", "the arguments of this call", |parser| {
            if !parser.tokens.is_name(parser.at) || parser.tokens.text(parser.at + 1) != "=" {
                arguments.push(parser.expression()?);
                return Ok(());
            }
            let (span, name) = (parser.span(), parser.name("for the argument")?);
            if named.iter().any(|(earlier, _)| **earlier == *name) {
                return parser.fail_at(span, Mistake::NameGivenTwice { name: name.into() });
            }
            parser.advance();
            named.push((name.into(), parser.expression()?));
            Ok(())
        })?;
        Ok(Kind::Call(Box::new(Call { callee, arguments, named, literal_index: None })))
    }

    pub fn postfix(&mut self, mut owner: Expr) -> Parsed {
        let (depth, mut is_optional) = (self.depth, false);
        while self.goes_on() {
            if self.peek() == "?" && self.tokens.text(self.at + 1) == "[" {
                self.advance();
                is_optional = true;
            }
            let mark = self.peek();
            if !matches!(mark, "." | "?." | "[" | "(") {
                break;
            }
            is_optional |= mark == "?.";
            self.deepen()?;
            let mut span = self.advance();
            let member =
                |owner, selector| Kind::Member(Box::new(Member { owner, selector, is_optional }));
            let kind = match mark {
                "(" => self.call(Callee::Value(owner), Vec::new())?,
                "[" => {
                    span = self.span();
                    let index = self.indices()?;
                    if let Kind::Call(call) = &mut owner.kind {
                        call.literal_index = whole(&index);
                    }
                    member(owner, Selector::Index(index))
                }
                _ => {
                    span = self.span();
                    let name: Name = self.word("after the dot")?.into();
                    match self.goes_on() && self.accept("(") {
                        true => {
                            self.scopes.mention(&format!(".{name}"));
                            self.call(Callee::Method { name, is_optional }, vec![owner])?
                        }
                        false => member(owner, Selector::Field(name)),
                    }
                }
            };
            owner = Expr { kind, span };
        }
        self.depth = depth;
        Ok(self.watch_for_divisor(owner))
    }

    /// Marks an operand whose comment may have been meant to divide it.
    fn watch_for_divisor(&mut self, operand: Expr) -> Expr {
        let last = self.tokens.all[self.at - 1];
        let found = last.comment.zip(slashes::divisor(self.tokens.source, last));
        let Some((comment, divisor)) = found else { return operand };
        let variable = match divisor {
            Divisor::Literal => None,
            Divisor::Named(name) => Some(self.scopes.find(name)),
        };
        let kind = Kind::BeforeDivisor(Box::new(operand), variable);
        Expr { kind, span: slashes::slashes(comment) }
    }

    /// What follows the `[` of an index.
    fn indices(&mut self) -> Parsed {
        let span = self.span();
        if self.peek() == "]" {
            return self.expected("an index");
        }
        let mut indices = self.list("]", "this index", Self::index)?;
        let is_single = indices.len() == 1 && self.tokens.previous_text(self.at - 1) != ",";
        Ok(if is_single {
            indices.remove(0)
        } else {
            Expr { kind: Kind::Subscripts(indices), span }
        })
    }

    fn index(&mut self) -> Parsed {
        let span = self.span();
        if self.accept("...") {
            return Ok(Expr { kind: Kind::Slice(Vec::new()), span });
        }
        let mut bounds = Vec::new();
        loop {
            let is_left_out = matches!(self.peek(), ":" | "::")
                || (!bounds.is_empty() && matches!(self.peek(), "," | "]"))
                || self.accept("None");
            bounds.push(if is_left_out { Expr::nothing(span) } else { self.expression()? });
            if self.accept("::") {
                bounds.push(Expr::nothing(span));
            } else if !self.accept(":") {
                break;
            }
        }
        Ok(if bounds.len() == 1 {
            bounds.remove(0)
        } else {
            Expr { kind: Kind::Slice(bounds), span }
        })
    }
}
