---@type fun(n: number): number
local function chain_length(n)
  local steps = 0
  while n ~= 1 do
    if n % 2 == 0 then n = n / 2 else n = 3 * n + 1 end
    steps = steps + 1
  end
  return steps
end

local limit = tonumber(arg[1])
local best, best_steps, total = 1, 0, 0
for start = 1, limit do
  local steps = chain_length(start)
  total = total + steps
  if steps > best_steps then best, best_steps = start, steps end
end
print(string.format("longest: %d with %d steps", best, best_steps))
print(string.format("total steps: %d", total))
