//! A machine as bytes: the version of this build, a checksum, then the heap and the state.
//!
//! Code is not in it. Restoring compiles the units again, which gives the same functions in the same build.

use std::sync::Arc;

use crate::heap::Heap;
use crate::vm::State;
use crate::{Machine, MachineError, Setup, Unit};

/// A hash of this crate's source, so that no change to it can be taken for the same version.
const VERSION: &[u8] = env!("PLANSCRIPT_SNAPSHOT_VERSION").as_bytes();
const HEADER: usize = VERSION.len() + 4;

impl Machine {
    /// A snapshot, with a version and a checksum. It can be taken at any stop.
    pub fn save(&mut self) -> Vec<u8> {
        self.with_vm(|vm| vm.heap.is_freshly_collected() || vm.collect());
        let Some((heap, state, _)) = &self.parts else { return Vec::new() };
        let mut bytes = Vec::with_capacity(HEADER + 256 + heap.bytes() / 3);
        bytes.extend(VERSION.iter().chain(&[0; 4]));
        let contents = (self.program.functions.len(), &self.input_names, heap.interned(), heap, state);
        let mut bytes = postcard::serialize_with_flavor(&contents, Output(bytes)).unwrap_or_default();
        seal(&mut bytes);
        bytes
    }

    /// The machine that was saved. `units` are those that had been started by then.
    pub fn restore(setup: Arc<Setup>, units: &[Unit], snapshot: &[u8]) -> Result<Self, MachineError> {
        const DAMAGED: MachineError = MachineError::Snapshot("it is damaged");
        const FOREIGN: MachineError = MachineError::Snapshot("it belongs to another program");
        let rest = snapshot.strip_prefix(VERSION).ok_or(MachineError::Snapshot("it is from another version"))?;
        let (checksum, contents) = rest.split_first_chunk().ok_or(DAMAGED)?;
        if u32::from_le_bytes(*checksum) != crc32fast::hash(contents) {
            return Err(DAMAGED);
        }
        let (functions, input_names, atoms, mut heap, state): (usize, _, Vec<u32>, Heap, State) =
            postcard::from_bytes(contents).map_err(|_| DAMAGED)?;
        heap.limit = setup.limits.memory_bytes;
        heap.reindex(&atoms);
        let (sound, globals) = (heap.collect(&state), state.globals.len());
        let mut machine = Self::assemble(heap, state, setup.clone())?;
        machine.declare_globals(input_names);
        for unit in units {
            machine.program.add_unit(unit, &setup).map_err(|_| FOREIGN)?;
        }
        match (sound, machine.program.functions.len() == functions && machine.program.globals.list.len() == globals) {
            (false, _) => Err(DAMAGED),
            (_, false) => Err(FOREIGN),
            _ => Ok(machine),
        }
    }
}

/// Writes the checksum of a snapshot's contents into its header. Fuzzing uses it to get past that check.
#[doc(hidden)]
pub fn seal(snapshot: &mut [u8]) {
    if let Some((header, contents)) = snapshot.split_at_mut_checked(HEADER) {
        header[VERSION.len()..].copy_from_slice(&crc32fast::hash(contents).to_le_bytes());
    }
}

/// Most pieces of a snapshot are one to three bytes, for which a call of `memcpy` is the main cost.
struct Output(Vec<u8>);

impl postcard::ser_flavors::Flavor for Output {
    type Output = Vec<u8>;

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline(always)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        match *bytes {
            [a] => self.0.push(a),
            [a, b] => self.0.extend([a, b]),
            [a, b, c] => self.0.extend([a, b, c]),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Vec<u8>> {
        Ok(self.0)
    }
}
