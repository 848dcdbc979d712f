local min, max = math.min, math.max

---@type fun(count: number, seed: number): number[]
local function letters(count, seed)
  local out = {}
  for i = 1, count do
    seed = seed * 48271 % 2147483647
    out[i] = seed % 4
  end
  return out
end

---@type fun(a: number[], b: number[]): number
local function edit_distance(a, b)
  local rows = { [0] = {} }
  for j = 0, #b do rows[0][j] = j end
  for i = 1, #a do
    rows[i] = { [0] = i }
    for j = 1, #b do
      rows[i][j] = min(rows[i - 1][j - 1] + (a[i] == b[j] and 0 or 1), rows[i - 1][j] + 1, rows[i][j - 1] + 1)
    end
  end
  return rows[#a][#b]
end

---@type fun(items: number[], capacity: number): number
local function knapsack(items, capacity)
  local best = {}
  for room = 0, capacity do best[room] = 0 end
  for i, item in ipairs(items) do
    local weight, worth = item + (i - 1) % 7 + 1, item * 3 + (i - 1) % 11
    for room = capacity, weight, -1 do best[room] = max(best[room], best[room - weight] + worth) end
  end
  return best[capacity]
end

local size, total = tonumber(arg[1]), 0
for round = 1, tonumber(arg[2]) do
  local a = letters(size, round)
  total = total + edit_distance(a, letters(size, round + 1000)) + knapsack(a, size)
end
print(string.format("total: %d", total))
