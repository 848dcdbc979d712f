---@type fun(depth: number, label: number): table
local function build(depth, label)
  if depth == 0 then return false end
  local left, right = build(depth - 1, 2 * label), build(depth - 1, 2 * label + 1)
  return { left, label, right }
end

---@type fun(tree: table): number
local function check(tree)
  if not tree then return 0 end
  return check(tree[1]) + tree[2] + check(tree[3])
end

local max_depth = tonumber(arg[1])
local long_lived = build(max_depth, 1)
for depth = 4, max_depth, 4 do
  local trees, total = 2 ^ (max_depth - depth + 5), 0
  for label = 1, trees do total = total + check(build(depth, label)) end
  print(string.format("%d trees of depth %d: %d", trees, depth, total))
end
print(string.format("long-lived tree of depth %d: %d", max_depth, check(long_lived)))
