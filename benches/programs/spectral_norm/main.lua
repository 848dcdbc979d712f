---@type fun(i: number, j: number): number
local function entry(i, j)
  return 1.0 / ((i + j) * (i + j + 1) * 0.5 + i + 1)
end

---@type fun(v: number[]): number[]
local function times(v)
  local n, out = #v, {}
  for i = 1, n do
    local total = 0.0
    for j = 1, n do total = total + entry(i - 1, j - 1) * v[j] end
    out[i] = total
  end
  return out
end

---@type fun(v: number[]): number[]
local function times_transposed(v)
  local n, out = #v, {}
  for i = 1, n do
    local total = 0.0
    for j = 1, n do total = total + entry(j - 1, i - 1) * v[j] end
    out[i] = total
  end
  return out
end

local n = tonumber(arg[1])
local u, v = {}, nil
for i = 1, n do u[i] = 1.0 end
for _ = 1, 10 do
  v = times_transposed(times(u))
  u = times_transposed(times(v))
end
local uv, vv = 0.0, 0.0
for i = 1, n do
  uv = uv + u[i] * v[i]
  vv = vv + v[i] * v[i]
end
print(string.format("%.12f", math.sqrt(uv / vv)))
