---@alias Page {body: string, expires: number}

local CAPACITY = 5000
local nodes, ends, size, hits, evictions = {}, {}, 0, 0, 0
ends.previous, ends.next = ends, ends

---@type fun(node: table)
local function unlink(node) node.previous.next, node.next.previous = node.next, node.previous end

---@type fun(node: table)
local function link_first(node)
  node.previous, node.next = ends, ends.next
  ends.next.previous = node
  ends.next = node
end

---@type fun(key: string, now: number): Page?
local function lookup(key, now)
  local node = nodes[key]
  if not node or node.page.expires <= now then return nil end
  unlink(node)
  link_first(node)
  hits = hits + 1
  return node.page
end

---@type fun(key: string, page: Page)
local function put(key, page)
  local node = nodes[key]
  if node then
    unlink(node)
  elseif size < CAPACITY then
    node, size = {}, size + 1
  else
    node = ends.previous
    unlink(node)
    nodes[node.key], evictions = nil, evictions + 1
  end
  node.key, node.page, nodes[key] = key, page, node
  link_first(node)
end

local seed, served = 5, 0
for now = 0, tonumber(arg[1]) - 1 do
  seed = seed * 48271 % 2147483647
  local user = math.floor(seed / 10) % (seed % 10 < 8 and 2000 or 100000)
  local key = string.format("/profiles/%d", user)
  local page = lookup(key, now)
  if not page then
    page = { body = string.format("<h1>User %d</h1> at %d", user, now), expires = now + 50000 }
    put(key, page)
  end
  served = served + #page.body
end
print(string.format("%d hits, %d evictions, %d bytes", hits, evictions, served))
