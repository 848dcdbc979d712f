---@alias Block {kind: string, level: number, lines: string[]}

local WORDS = { "the", "compiler", "*quickly*", "reads", "`a<b`", "every", "line", "R&D", "and", "writes",
  "*bold*", "pages", "of", "`code`", "documentation", "today" }
local STARTS = { "# ", "### ", "- ", "- ", "> ", "", "", "  ", "", "\n" }
local KINDS = { ["#"] = "heading", ["-"] = "list", [">"] = "quote" }
local seed = 3

---@type fun(): number
local function random()
  seed = seed * 48271 % 2147483647
  return seed
end

---@type fun(): string
local function generate()
  local lines = {}
  for line = 1, 200 do
    local start, words = STARTS[random() % 10 + 1], {}
    for i = 1, 3 + random() % 9 do words[i] = WORDS[random() % 16 + 1] end
    lines[line] = start .. table.concat(words, " ") .. "\n"
  end
  return table.concat(lines)
end

---@type fun(page: string): Block[]
local function parse(page)
  local blocks, open = {}, nil
  for line in page:gmatch(" *([^\n]*)\n") do
    if line == "" then
      open = nil
    else
      local kind = KINDS[line:sub(1, 1)] or "paragraph"
      local space = kind == "paragraph" and 0 or line:find(" ", 1, true)
      if not open or open.kind ~= kind then
        open = { kind = kind, level = space - 1, lines = {} }
        blocks[#blocks + 1] = open
      end
      open.lines[#open.lines + 1] = line:sub(space + 1)
      if kind == "heading" or kind == "quote" then open = nil end
    end
  end
  return blocks
end

---@type fun(text: string): string
local function spans(text)
  local html, from, in_emphasis, in_code = "", 1, false, false
  for at = 1, #text do
    local byte, markup = text:byte(at), nil
    if byte == 60 then
      markup = "&lt;"
    elseif byte == 38 then
      markup = "&amp;"
    elseif byte == 42 then
      markup, in_emphasis = in_emphasis and "</em>" or "<em>", not in_emphasis
    elseif byte == 96 then
      markup, in_code = in_code and "</code>" or "<code>", not in_code
    end
    if markup then html, from = html .. text:sub(from, at - 1) .. markup, at + 1 end
  end
  return html .. text:sub(from)
end

---@type fun(block: Block): string
local function render(block)
  if block.kind == "heading" then return string.format("<h%d>%s</h%d>", block.level, spans(block.lines[1]), block.level) end
  if block.kind == "paragraph" then return "<p>" .. spans(table.concat(block.lines, " ")) .. "</p>" end
  if block.kind == "quote" then return "<blockquote>" .. spans(block.lines[1]) .. "</blockquote>" end
  local items = {}
  for i, item in ipairs(block.lines) do items[i] = "<li>" .. spans(item) .. "</li>" end
  return "<ul>" .. table.concat(items) .. "</ul>"
end

local blocks, size, checksum = 0, 0, 0
for _ = 1, tonumber(arg[1]) do
  local parts = {}
  for i, block in ipairs(parse(generate())) do parts[i] = render(block) end
  local html = table.concat(parts, "\n")
  blocks, size = blocks + #parts, size + #html
  for at = 0, math.floor(#html / 16) - 1 do checksum = (checksum * 31 + html:byte(16 * at + 1)) % 1000003 end
end
print(string.format("%d blocks, %d bytes, checksum %d", blocks, size, checksum))
