---@type fun(n: number, salt: number): number[][]
local function matrix(n, salt)
  local m = {}
  for i = 1, n do
    local row = {}
    for j = 1, n do row[j] = (((i - 1) * 31 + (j - 1) * 17 + salt) % 101) / (50.0 * n) end
    m[i] = row
  end
  return m
end

---@type fun(a: number[][], b: number[][]): number[][]
local function multiply(a, b)
  local n, c = #a, {}
  for i = 1, n do
    local out = {}
    for j = 1, n do out[j] = 0.0 end
    for k = 1, n do
      local factor, row = a[i][k], b[k]
      for j = 1, n do out[j] = out[j] + factor * row[j] end
    end
    c[i] = out
  end
  return c
end

local n, rounds = tonumber(arg[1]), tonumber(arg[2])
local a, b = matrix(n, 1), matrix(n, 2)
for _ = 1, rounds do a = multiply(a, b) end
local trace, total = 0.0, 0.0
for i = 1, n do
  trace = trace + a[i][i]
  for j = 1, n do total = total + a[i][j] end
end
print(string.format("trace: %.9f", trace))
print(string.format("total: %.9f", total))
