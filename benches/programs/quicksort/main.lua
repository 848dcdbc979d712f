---@type fun(items: number[], low: number, high: number, less: fun(a: number, b: number): boolean)
local function quicksort(items, low, high, less)
  if low >= high then return end
  local pivot, i, j = items[math.floor((low + high) / 2)], low, high
  while i <= j do
    while less(items[i], pivot) do i = i + 1 end
    while less(pivot, items[j]) do j = j - 1 end
    if i <= j then
      items[i], items[j] = items[j], items[i]
      i, j = i + 1, j - 1
    end
  end
  quicksort(items, low, j, less)
  return quicksort(items, i, high, less)
end

local size, seed, checksum = tonumber(arg[1]), 3, 0
for _ = 1, tonumber(arg[2]) do
  local numbers, items = {}, {}
  for i = 1, size do
    seed = seed * 48271 % 2147483647
    numbers[i] = seed % 100000
    items[i] = { key = numbers[i], position = i - 1 }
  end
  table.sort(items, function(a, b) return a.key < b.key or (a.key == b.key and a.position < b.position) end)
  quicksort(numbers, 1, size, function(a, b) return a > b end)
  for i = 1, size do checksum = (checksum * 31 + numbers[i] + items[i].position) % 1000000007 end
end
print(string.format("checksum: %d", checksum))
