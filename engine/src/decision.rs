//! What a person says about waiting calls, and how that is checked.

use jiff::Timestamp;
use planscript_interpreter::{CallId, Data, Rejection};

use crate::document::timestamp;
use crate::record::Record;
use crate::record::journal::{Call, Entry, Ruled, Ruling, Wait};
use crate::record::ledger::State;
use crate::toolbox::{Bound, Slot};
use crate::{Action, Error, Policy, Result, WaitKind, Waiting};

/// A decision on one waiting call, or on all that it suits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    pub verdict: Verdict,
    /// With none: every call that waits for approval or is in doubt, and for a denial every question too. An answer or
    /// edited arguments then need exactly one call that they could be for.
    pub call: Option<CallId>,
    /// Who decided.
    pub by: Option<String>,
    pub reason: Option<String>,
    /// What the call waited for when it was shown, and since when. If it now waits anew, the decision is refused.
    pub seen: Option<(WaitKind, Timestamp)>,
}

/// What is to become of a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Send it or, if it is in doubt, send it again. `args` is a JSON object that replaces its arguments.
    Approve { args: Option<String> },
    /// It throws `ApprovalDenied`.
    Deny,
    /// This JSON is its result, and nothing is sent.
    Answer(String),
}

impl Decision {
    /// Sends the call as it was shown.
    pub fn approve() -> Self {
        Verdict::Approve { args: None }.into()
    }

    /// Sends the call with this JSON object as its arguments.
    pub fn approve_with(args: impl Into<String>) -> Self {
        Verdict::Approve { args: Some(args.into()) }.into()
    }

    /// Makes the call throw `ApprovalDenied`.
    pub fn deny() -> Self {
        Verdict::Deny.into()
    }

    /// Gives the call this JSON as its result.
    pub fn answer(value: impl Into<String>) -> Self {
        Verdict::Answer(value.into()).into()
    }

    /// For this call only.
    pub fn call(self, call: CallId) -> Self {
        Self { call: Some(call), ..self }
    }

    /// For this call only, and only while it waits as it was shown: a late approval cannot repeat a call in doubt.
    pub fn on(self, shown: &Waiting) -> Self {
        Self { seen: Some((shown.kind, shown.since)), ..self.call(shown.id) }
    }

    /// Records who decided.
    pub fn by(self, who: impl Into<String>) -> Self {
        Self { by: Some(who.into()), ..self }
    }

    /// Records why. A denied call's error carries it.
    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }

    /// The entries that record it, each marked with `token`.
    pub(crate) fn entries(&self, record: &Record, tools: &Bound, policy: &Policy, token: u64) -> Result<Vec<Entry>> {
        let entry = |(id, serial, call): (CallId, u64, &Call)| {
            let (by, reason) = (self.by.clone(), self.reason.clone());
            Ok(Entry::Decided(Box::new(Ruling {
                id,
                serial,
                outcome: self.outcome(call, tools, policy)?,
                by,
                reason,
                token,
            })))
        };
        self.targets(record)?.into_iter().map(entry).collect()
    }

    fn targets<'a>(&self, record: &'a Record) -> Result<Vec<(CallId, u64, &'a Call)>> {
        let (run, now) = (|| record.head.id.clone(), record.now());
        let (mut targets, mut expired) = (Vec::new(), None);
        for (&id, open) in record.ledger.open.range(self.call.map_or(0..=CallId::MAX, |id| id..=id)) {
            let (State::Waiting { wait, serial, since }, Some(call)) = (&open.state, &open.call) else { continue };
            match wait {
                _ if !self.suits(wait.kind()) => {}
                _ if self.seen.is_some_and(|seen| seen != (wait.kind(), timestamp(*since))) => {}
                Wait::Approval { expires_at: Some(at) } if *at <= now => expired = Some(id),
                _ => targets.push((id, *serial, call)),
            }
        }
        let is_for_one = matches!(self.verdict, Verdict::Answer(_) | Verdict::Approve { args: Some(_) });
        match (targets.len(), expired) {
            (0, Some(call)) => Err(Error::Expired { run: run(), call }),
            (0, None) => Err(Error::NotWaiting { run: run(), call: self.call }),
            (count @ 2.., _) if is_for_one => {
                Err(Error::Invalid(format!("{count} calls of run `{}` are waiting; say which one this is for", run())))
            }
            _ => Ok(targets),
        }
    }

    fn suits(&self, kind: WaitKind) -> bool {
        match (&self.verdict, kind) {
            (_, WaitKind::Approval | WaitKind::InDoubt) => true,
            (Verdict::Approve { .. }, _) => false,
            (_, WaitKind::Input) | (Verdict::Answer(_), WaitKind::Event) => true,
            (_, WaitKind::Event | WaitKind::Timer) => self.call.is_some(),
        }
    }

    fn outcome(&self, call: &Call, tools: &Bound, policy: &Policy) -> Result<Ruled> {
        let slot @ Slot { tool, .. } = tools.slot(call.tool)?;
        Ok(match &self.verdict {
            Verdict::Approve { args: None } => Ruled::Send(None),
            Verdict::Approve { args: Some(args) } => {
                let args = tool.validate(args)?;
                if policy.judge(&call.name, tool.spec(), &args).0 == Action::Deny {
                    return Err(Error::Invalid(format!("the policy denies {} with these arguments", call.name)));
                }
                Ruled::Send(Some(args.into()))
            }
            Verdict::Deny => Ruled::Reply(Err(denial(&call.name, self.by.as_deref(), self.reason.as_deref()))),
            Verdict::Answer(value) => Ruled::Reply(Ok(slot.answer(&call.args, value)?)),
        })
    }
}

impl From<Verdict> for Decision {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, call: None, by: None, reason: None, seen: None }
    }
}

pub(crate) fn data(output: planscript_tools::Output) -> Data {
    Data { json: output.json, dates: output.dates }
}

pub(crate) fn denial(tool: &str, by: Option<&str>, reason: Option<&str>) -> Rejection {
    Rejection { name: "ApprovalDenied".into(), message: account(&format!("{tool} was denied"), by, reason) }
}

/// "`what` by `who`: `reason`", with the parts that are known.
pub(crate) fn account(what: &str, by: Option<&str>, reason: Option<&str>) -> String {
    let part = |lead, text: Option<&str>| text.map(|text| format!("{lead}{text}")).unwrap_or_default();
    format!("{what}{}{}", part(" by ", by), part(": ", reason))
}
