//! Turns a tree into a program.

use crate::{
    program::{Class, Op, Program},
    set::CharSet,
    tree::{Node, Repeat, Tree, UNBOUNDED},
};

pub(crate) fn compile(tree: &Tree, pairs: bool) -> Program {
    let mut compiler = Compiler { tree, pairs, backward: false, code: Vec::new(), registers: 2 * tree.groups };
    compiler.node(&tree.root);
    compiler.code.push(Op::Match);
    Program::new(compiler.code, compiler.registers as usize, pairs)
}

struct Compiler<'a> {
    tree: &'a Tree,
    pairs: bool,
    /// Inside a lookbehind, the pattern is matched from right to left.
    backward: bool,
    code: Vec<Op>,
    registers: u32,
}

impl Compiler<'_> {
    fn node(&mut self, node: &Node) {
        match node {
            Node::Char(_) if self.is_literal(node) => self.literal(std::slice::from_ref(node)),
            Node::Char(c) => self.class(CharSet::new([(*c, *c)])),
            Node::Set(set) => self.class(set.clone()),
            Node::Sequence(nodes) => self.sequence(nodes),
            Node::Choice(nodes) => self.choice(nodes),
            Node::Group(index, body) => {
                self.code.push(Op::Save(2 * index + u32::from(self.backward)));
                self.node(body);
                self.code.push(Op::Save(2 * index + u32::from(!self.backward)));
            }
            Node::Repeat(repeat) => self.repeat(repeat),
            Node::Look { behind, negated, body } => self.look(*behind, *negated, body),
            Node::Assert(assertion) => self.code.push(Op::Assert(*assertion)),
            Node::Reference(index, folding) => {
                let groups = self.tree.references[*index].as_slice().into();
                self.code.push(Op::Reference { groups, folding: *folding, backward: self.backward });
            }
        }
    }

    /// Whether comparing units will do. A lone surrogate must not match half of a pair.
    fn is_literal(&self, node: &Node) -> bool {
        !self.backward && matches!(node, Node::Char(c) if !(self.pairs && (0xD800..=0xDFFF).contains(c)))
    }

    fn literal(&mut self, nodes: &[Node]) {
        let mut units = Vec::with_capacity(nodes.len());
        for node in nodes {
            let Node::Char(c) = *node else { continue };
            match char::from_u32(c) {
                Some(c) => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
                None => units.push(c as u16),
            }
        }
        self.code.push(if let [unit] = units[..] { Op::Unit(unit) } else { Op::Literal(units.into()) });
    }

    fn class(&mut self, set: CharSet) {
        let class = Class::new(set, self.pairs);
        self.code.push(if self.backward { Op::ClassBefore(class) } else { Op::Class(class) });
    }

    fn sequence(&mut self, mut nodes: &[Node]) {
        if self.backward {
            return nodes.iter().rev().for_each(|node| self.node(node));
        }
        while let Some(first) = nodes.first() {
            let literal = nodes.iter().take_while(|node| self.is_literal(node)).count();
            if literal == 0 {
                self.node(first)
            } else {
                self.literal(&nodes[..literal])
            }
            nodes = &nodes[literal.max(1)..];
        }
    }

    fn choice(&mut self, nodes: &[Node]) {
        let Some((last, others)) = nodes.split_last() else { return };
        let mut jumps = Vec::new();
        for node in others {
            let fork = self.reserve();
            self.node(node);
            jumps.push(self.reserve());
            self.fill(fork, Op::Fork { first: fork + 1, second: self.here() });
        }
        self.node(last);
        for jump in jumps {
            self.fill(jump, Op::Jump(self.here()));
        }
    }

    fn repeat(&mut self, repeat: &Repeat) {
        let &Repeat { min, max, greedy, .. } = repeat;
        if let Some(set) = repeat.body.as_set().filter(|_| !self.backward) {
            return self.run(set, min, max, greedy);
        }
        if min > 1 || !matches!(max, 1 | UNBOUNDED) || repeat.body.may_be_empty() {
            return self.counted(repeat);
        }
        let entry = (min == 0).then(|| self.reserve());
        let body = self.here();
        self.pass(repeat);
        let exit = self.here() + u32::from(max > 1);
        let fork =
            || if greedy { Op::Fork { first: body, second: exit } } else { Op::Fork { first: exit, second: body } };
        if max > 1 {
            self.code.push(fork());
        }
        if let Some(entry) = entry {
            self.fill(entry, fork());
        }
    }

    fn run(&mut self, set: CharSet, min: u32, max: u32, greedy: bool) {
        let class = Class::new(set.clone(), self.pairs);
        if greedy || min > 0 {
            self.code.push(Op::Run { class, min, max: if greedy { max } else { min }, retreats: [true; 2] });
        }
        if !greedy && min < max {
            self.code.push(Op::LazyRun { class: Class::new(set, self.pairs), max: max - min });
        }
    }

    /// The general loop, which counts its passes and refuses optional ones that match nothing.
    fn counted(&mut self, repeat: &Repeat) {
        let &Repeat { min, max, greedy, .. } = repeat;
        let counter = self.two_registers();
        self.code.push(Op::LoopStart { counter });
        let head = self.reserve();
        self.code.push(Op::Save(counter + 1));
        self.pass(repeat);
        self.code.push(Op::LoopEnd { counter, min, head });
        self.fill(head, Op::LoopHead { counter, min, max, greedy, exit: self.here() });
    }

    fn pass(&mut self, repeat: &Repeat) {
        if repeat.max > 1 && !repeat.groups.is_empty() {
            self.code.push(Op::Clear(2 * repeat.groups.start..2 * repeat.groups.end));
        }
        self.node(&repeat.body);
    }

    fn look(&mut self, behind: bool, negated: bool, body: &Node) {
        let (register, start) = (self.two_registers(), self.reserve());
        let outer = std::mem::replace(&mut self.backward, behind);
        self.node(body);
        self.backward = outer;
        self.code.push(Op::LookEnd { register, negated });
        self.fill(start, Op::LookStart { register, behind, negated, exit: self.here() });
    }

    fn two_registers(&mut self) -> u32 {
        self.registers += 2;
        self.registers - 2
    }

    fn here(&self) -> u32 {
        self.code.len() as u32
    }

    /// Holds a place for an instruction whose targets are not yet known.
    fn reserve(&mut self) -> u32 {
        self.code.push(Op::Match);
        self.here() - 1
    }

    fn fill(&mut self, place: u32, op: Op) {
        self.code[place as usize] = op;
    }
}
