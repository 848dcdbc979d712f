local new_table = require("table.new")

---@type fun(items: number[], f: function): number[]
local function map(items, f)
  local out = new_table(#items, 0)
  for i = 1, #items do out[i] = f(items[i]) end
  return out
end

---@type fun(items: number[], keep: function): number[]
local function filter(items, keep)
  local out, n = {}, 0
  for i = 1, #items do
    local x = items[i]
    if keep(x) then
      n = n + 1
      out[n] = x
    end
  end
  return out
end

---@type fun(items: number[], acc: number, f: function): number
local function fold(items, acc, f)
  for i = 1, #items do acc = f(acc, items[i]) end
  return acc
end

local size, rounds = tonumber(arg[1]), tonumber(arg[2])
local numbers = {}
for i = 1, size do numbers[i] = (i - 1) * 7919 % 10007 end
local checksum = 0
for r = 0, rounds - 1 do
  local factor, floor_value = r % 7 + 2, checksum % 1000
  local scaled = map(numbers, function(x) return x * factor + r end)
  local kept = filter(scaled, function(x) return x % 3 ~= 0 and x > floor_value end)
  local digits = map(kept, function(x) return x % 1000 end)
  local total = fold(digits, 0, function(acc, x) return acc + x * factor end)
  checksum = (checksum * 31 + total) % 1000000007
end
print(string.format("checksum: %d", checksum))
