---@type fun(m: table, value: number)
local function push(m, value)
  m.len = m.len + 1
  m.stack[m.len] = value
end

---@type fun(m: table): number
local function pop(m)
  m.len = m.len - 1
  return m.stack[m.len + 1]
end

---@type fun(m: table, op: table)
local function step(m, op)
  local kind = op[1]
  m.next = m.next + 1
  if kind == "push" then push(m, op[2])
  elseif kind == "load" then push(m, m.slots[op[2] + 1])
  elseif kind == "store" then m.slots[op[2] + 1] = pop(m)
  elseif kind == "add" then push(m, pop(m) + pop(m))
  elseif kind == "mul" then push(m, pop(m) * pop(m))
  elseif kind == "mod" then local right = pop(m); push(m, pop(m) % right)
  elseif kind == "less" then push(m, pop(m) > pop(m) and 1 or 0)
  elseif kind == "dup" then push(m, m.stack[m.len])
  elseif kind == "jump_if" then if pop(m) ~= 0 then m.next = op[2] end
  else m.halted = true end
end

local code = {
  { "load", 1 }, { "push", 31 }, { "mul" }, { "load", 0 }, { "add" }, { "push", 1000003 }, { "mod" }, { "store", 1 },
  { "load", 0 }, { "push", 1 }, { "add" }, { "dup" }, { "store", 0 }, { "push", tonumber(arg[1]) }, { "less" },
  { "jump_if", 0 }, { "halt" },
}
local machine = { stack = {}, len = 0, slots = { 0, 1 }, next = 0, halted = false }
while not machine.halted do step(machine, code[machine.next + 1]) end
print(string.format("result: %d", machine.slots[2]))
