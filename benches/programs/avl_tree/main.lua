---@alias Tree table|false

---@type fun(tree: Tree): number
local function height(tree) return tree and tree.height or 0 end

---@type fun(left: Tree, self: table, right: Tree): table
local function node(left, self, right)
  self.left, self.right, self.height = left, right, math.max(height(left), height(right)) + 1
  return self
end

---@type fun(left: Tree, self: table, right: Tree): table
local function balanced(left, self, right)
  local lean = height(left) - height(right)
  if lean > 1 then
    local a, b = left.left, left.right
    if height(b) <= height(a) then return node(a, left, node(b, self, right)) end
    return node(node(a, left, b.left), b, node(b.right, self, right))
  elseif lean < -1 then
    local a, b = right.left, right.right
    if height(a) <= height(b) then return node(node(left, self, a), right, b) end
    return node(node(left, self, a.left), a, node(a.right, right, b))
  end
  return node(left, self, right)
end

---@type fun(tree: Tree, key: number): table
local function insert(tree, key)
  if not tree then return { left = false, right = false, key = key, height = 1 } end
  if key < tree.key then return balanced(insert(tree.left, key), tree, tree.right) end
  if key > tree.key then return balanced(tree.left, tree, insert(tree.right, key)) end
  return tree
end

---@type fun(tree: Tree, key: number): Tree
local function has(tree, key)
  while tree and tree.key ~= key do
    if key < tree.key then tree = tree.left else tree = tree.right end
  end
  return tree
end

local size, seed, found, tallest = tonumber(arg[1]), 1, 0, 0
for _ = 1, tonumber(arg[2]) do
  local tree = false
  for _ = 1, size do
    seed = seed * 48271 % 2147483647
    tree = insert(tree, seed % (4 * size))
    if has(tree, math.floor(seed / 7) % (4 * size)) then found = found + 1 end
  end
  tallest = math.max(tallest, height(tree))
end
print(string.format("found %d, height %d", found, tallest))
