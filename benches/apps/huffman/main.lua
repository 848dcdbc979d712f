---@alias Tree {left: Tree?, right: Tree?, count: number, byte: number?}
---@alias Code {bits: number, length: number}

local band, bor, lshift, rshift, floor = bit.band, bit.bor, bit.lshift, bit.rshift, math.floor

---@type fun(writer: table, code: Code)
local function write(writer, code)
  writer.pending, writer.count = bor(writer.pending, lshift(code.bits, writer.count)), writer.count + code.length
  while writer.count >= 8 do
    writer.size = writer.size + 1
    writer.bytes[writer.size] = band(writer.pending, 255)
    writer.pending, writer.count = rshift(writer.pending, 8), writer.count - 8
  end
end

---@type fun(reader: table): boolean
local function read_bit(reader)
  local position = reader.position
  reader.position = position + 1
  return band(rshift(reader.bytes[rshift(position, 3) + 1], band(position, 7)), 1) == 1
end

---@type fun(queue: Tree[]): Tree
local function pop_min(queue)
  local least = 1
  for i = 2, #queue do
    if queue[i].count < queue[least].count then least = i end
  end
  return table.remove(queue, least)
end

---@type fun(file: number[]): Tree
local function build(file)
  local counts, queue = {}, {}
  for byte = 0, 255 do counts[byte] = 0 end
  for _, byte in ipairs(file) do counts[byte] = counts[byte] + 1 end
  for byte = 0, 255 do
    if counts[byte] > 0 then queue[#queue + 1] = { count = counts[byte], byte = byte } end
  end
  while #queue > 1 do
    local left = pop_min(queue)
    local right = pop_min(queue)
    queue[#queue + 1] = { left = left, right = right, count = left.count + right.count }
  end
  return queue[1]
end

---@type fun(tree: Tree, code: Code, codes: Code[])
local function assign(tree, code, codes)
  if not tree.left then
    codes[tree.byte] = code
    return
  end
  assign(tree.left, { bits = code.bits, length = code.length + 1 }, codes)
  assign(tree.right, { bits = bor(code.bits, lshift(1, code.length)), length = code.length + 1 }, codes)
end

---@type fun(file: number[], tree: Tree): number[]
local function pack(file, tree)
  local codes, writer = {}, { bytes = {}, size = 0, pending = 0, count = 0 }
  assign(tree, { bits = 0, length = 0 }, codes)
  for _, byte in ipairs(file) do write(writer, codes[byte]) end
  write(writer, { bits = 0, length = 7 })
  return writer.bytes
end

---@type fun(bytes: number[], tree: Tree, length: number): number[]
local function unpack_file(bytes, tree, length)
  local reader, file = { bytes = bytes, position = 0 }, {}
  for i = 1, length do
    local node = tree
    while node.left do node = read_bit(reader) and node.right or node.left end
    file[i] = node.byte
  end
  return file
end

local seed, size, intact = 9, 0, 0
for _ = 1, tonumber(arg[1]) do
  local file = {}
  for i = 1, 20000 do
    seed = seed * 48271 % 2147483647
    file[i] = 32 + floor(seed % 96 * (floor(seed / 96) % 96) * (floor(seed / 9216) % 96) / 9216)
  end
  local tree = build(file)
  local packed = pack(file, tree)
  local is_intact = true
  for i, byte in ipairs(unpack_file(packed, tree, #file)) do is_intact = is_intact and byte == file[i] end
  size, intact = size + #packed, intact + (is_intact and 1 or 0)
end
print(string.format("%d files intact, packed into %d bytes", intact, size))
