const PUSH = 0, LOAD = 1, STORE = 2, ADD = 3, MUL = 4, MOD = 5, LESS = 6, DUP = 7, JUMP_IF = 8, HALT = 9;

/** @type {(m: {stack: number[], slots: number[], next: number, halted: boolean}, op: {kind: number, operand: number}) => void} */
function step(m, op) {
  const stack = m.stack;
  m.next++;
  switch (op.kind) {
    case PUSH: stack.push(op.operand); break;
    case LOAD: stack.push(m.slots[op.operand]); break;
    case STORE: m.slots[op.operand] = stack.pop(); break;
    case ADD: stack.push(stack.pop() + stack.pop()); break;
    case MUL: stack.push(stack.pop() * stack.pop()); break;
    case MOD: { const right = stack.pop(); stack.push(stack.pop() % right); break; }
    case LESS: stack.push(stack.pop() > stack.pop() ? 1 : 0); break;
    case DUP: stack.push(stack[stack.length - 1]); break;
    case JUMP_IF: if (stack.pop() !== 0) m.next = op.operand; break;
    case HALT: m.halted = true; break;
  }
}

const code = [
  [LOAD, 1], [PUSH, 31], [MUL], [LOAD, 0], [ADD], [PUSH, 1000003], [MOD], [STORE, 1],
  [LOAD, 0], [PUSH, 1], [ADD], [DUP], [STORE, 0], [PUSH, Number(process.argv[2])], [LESS], [JUMP_IF, 0], [HALT],
].map(([kind, operand = 0]) => ({ kind, operand }));
const machine = { stack: [], slots: [0, 1], next: 0, halted: false };
while (!machine.halted) step(machine, code[machine.next]);
console.log(`result: ${machine.slots[1]}`);
