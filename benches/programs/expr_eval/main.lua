local MODULUS = 10007

---@type fun(depth: number, seed: number): table, number
local function build(depth, seed)
  seed = seed * 48271 % 2147483647
  if depth == 0 then
    return seed % 3 == 0 and { tag = "x" } or { tag = "num", n = seed % 100 }, seed
  end
  local kind = seed % 8
  local a, b, c
  a, seed = build(depth - 1, seed)
  if kind == 0 then return { tag = "neg", a = a }, seed end
  b, seed = build(depth - 1, seed)
  if kind <= 4 then return { tag = "add", a = a, b = b }, seed end
  if kind <= 6 then return { tag = "mul", a = a, b = b }, seed end
  c, seed = build(depth - 1, seed)
  return { tag = "if_even", a = a, b = b, c = c }, seed
end

---@type fun(e: table, x: number): number
local function evaluate(e, x)
  local tag = e.tag
  if tag == "num" then return e.n
  elseif tag == "x" then return x
  elseif tag == "neg" then return (MODULUS - evaluate(e.a, x)) % MODULUS
  elseif tag == "add" then return (evaluate(e.a, x) + evaluate(e.b, x)) % MODULUS
  elseif tag == "mul" then return evaluate(e.a, x) * evaluate(e.b, x) % MODULUS
  elseif evaluate(e.a, x) % 2 == 0 then return evaluate(e.b, x)
  else return evaluate(e.c, x)
  end
end

local expr = build(tonumber(arg[1]), 2024)
local checksum = 0
for r = 0, tonumber(arg[2]) - 1 do
  checksum = (checksum * 31 + evaluate(expr, r % MODULUS)) % 1000000007
end
print(string.format("checksum: %d", checksum))
