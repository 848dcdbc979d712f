local floor = math.floor

---@param heap table
---@param visit table
local function add(heap, visit)
  local at = #heap + 1
  heap[at] = visit
  while at > 1 and heap[floor(at / 2)].distance > heap[at].distance do
    local parent = floor(at / 2)
    heap[at], heap[parent] = heap[parent], heap[at]
    at = parent
  end
end

---@param heap table
---@return table
local function take_nearest(heap)
  local nearest, len, at = heap[1], #heap - 1, 1
  heap[1] = heap[len + 1]
  heap[len + 1] = nil
  while true do
    local child = 2 * at
    if child < len and heap[child + 1].distance < heap[child].distance then child = child + 1 end
    if child > len or heap[at].distance <= heap[child].distance then return nearest end
    heap[at], heap[child] = heap[child], heap[at]
    at = child
  end
end

local nodes, starts, seed, total, graph = tonumber(arg[1]), tonumber(arg[2]), 7, 0, {}
for i = 0, nodes - 1 do graph[i] = {} end
for i = 0, nodes * 6 - 1 do
  seed = seed * 48271 % 2147483647
  table.insert(graph[i % nodes], { to = seed % nodes, weight = floor(seed / nodes) % 100 + 1 })
end
for start = 0, starts - 1 do
  local best, heap = {}, { { distance = 0, node = start } }
  for i = 0, nodes - 1 do best[i] = false end
  while #heap > 0 do
    local visit = take_nearest(heap)
    if not best[visit.node] then
      best[visit.node] = visit.distance
      for _, edge in ipairs(graph[visit.node]) do
        if not best[edge.to] then add(heap, { distance = visit.distance + edge.weight, node = edge.to }) end
      end
    end
  end
  for i = 0, nodes - 1 do total = total + (best[i] or 0) end
end
print(string.format("total distance: %d", total))
