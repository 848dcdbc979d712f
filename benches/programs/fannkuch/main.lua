---@type fun(items: number[], low: number, high: number)
local function reverse_between(items, low, high)
  while low < high do
    items[low], items[high] = items[high], items[low]
    low, high = low + 1, high - 1
  end
end

local n, rounds = tonumber(arg[1]), tonumber(arg[2])
local checksum, most = 0, 0
local stack, order = {}, {}
for _ = 1, rounds do
  for i = 1, n do order[i] = i end
  local sign = 1
  while true do
    for i = 1, n do stack[i] = order[i] end
    local flips = 0
    while stack[1] ~= 1 do
      reverse_between(stack, 1, stack[1])
      flips = flips + 1
    end
    if flips > most then most = flips end
    checksum = checksum + sign * flips
    sign = -sign

    local pivot = n - 1
    while pivot >= 1 and order[pivot] > order[pivot + 1] do pivot = pivot - 1 end
    if pivot < 1 then break end
    local successor = n
    while order[successor] < order[pivot] do successor = successor - 1 end
    order[pivot], order[successor] = order[successor], order[pivot]
    reverse_between(order, pivot + 1, n)
  end
end
print(string.format("checksum: %d", checksum))
print(string.format("most flips for %d: %d", n, most))
