local SYLLABLES = {
  "ka", "lo", "mi", "nu", "pe", "ra", "si", "to", "vu", "we", "xa", "yo", "zen", "bar", "dil", "fos",
}

---@type fun(seed: number): number
local function next_seed(seed) return seed * 48271 % 2147483647 end

---@type fun(word_count: number): string
local function generate(word_count)
  local parts, n, seed = {}, 0, 42
  for i = 1, word_count do
    if i > 1 then
      n = n + 1
      parts[n] = " "
    end
    seed = next_seed(seed)
    for _ = 1, seed % 4 + 1 do
      seed = next_seed(seed)
      n = n + 1
      parts[n] = SYLLABLES[seed % 16 + 1]
    end
  end
  return table.concat(parts)
end

local text = generate(tonumber(arg[1]))
local counts = {}
for word in text:gmatch("[^ ]+") do counts[word] = (counts[word] or 0) + 1 end
local ranked = {}
for word, times in pairs(counts) do ranked[#ranked + 1] = { word, times } end
table.sort(ranked, function(a, b) return a[2] > b[2] or (a[2] == b[2] and a[1] < b[1]) end)
print(string.format("%d bytes, %d distinct words", #text, #ranked))
for i = 1, math.min(10, #ranked) do print(string.format("%s %d", ranked[i][1], ranked[i][2])) end
local middle = ranked[math.floor(#ranked / 2) + 1]
print(string.format("median: %s %d", middle[1], middle[2]))
