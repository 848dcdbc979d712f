---@alias Board {cells: number[], heights: number[], turn: number, score: number, is_won: boolean}

local new_table = require("table.new")
local COLUMNS, ROWS, WIN, EMPTY, RED, YELLOW = 7, 6, 100000, 0, 1, 2
local CENTRE_FIRST, DIRECTIONS = { 3, 2, 4, 1, 5, 0, 6 }, { { 1, 0 }, { 0, 1 }, { 1, 1 }, { 1, -1 } }
local nodes = 0

---@type fun(items: number[], count: number): number[]
local function copy(items, count)
  local copied = new_table(count, 0)
  for i = 0, count - 1 do copied[i] = items[i] or 0 end
  return copied
end

---@type fun(board: Board, column: number, row: number): number
local function disc_at(board, column, row)
  if column < 0 or column >= COLUMNS or row < 0 or row >= ROWS then return EMPTY end
  return board.cells[row * COLUMNS + column]
end

---@type fun(board: Board, column: number, row: number, dx: number, dy: number): number
local function run_length(board, column, row, dx, dy)
  local length = 0
  while disc_at(board, column + (length + 1) * dx, row + (length + 1) * dy) == board.turn do length = length + 1 end
  return length
end

---@type fun(board: Board, column: number): Board
local function play(board, column)
  local row, gain, is_won = board.heights[column], 3 - math.abs(column - 3), board.is_won
  for _, step in ipairs(DIRECTIONS) do
    local line = 1 + run_length(board, column, row, step[1], step[2]) + run_length(board, column, row, -step[1], -step[2])
    gain, is_won = gain + line * line, is_won or line >= 4
  end
  local cells, heights = copy(board.cells, COLUMNS * ROWS), copy(board.heights, COLUMNS)
  cells[row * COLUMNS + column], heights[column] = board.turn, row + 1
  return { cells = cells, heights = heights, turn = board.turn == RED and YELLOW or RED, score = -(board.score + gain), is_won = is_won }
end

---@type fun(board: Board): number[]
local function moves(board)
  local options = {}
  for _, column in ipairs(CENTRE_FIRST) do
    if board.heights[column] < ROWS then options[#options + 1] = column end
  end
  return options
end

---@type fun(board: Board, depth: number, alpha: number, beta: number): number, number
local function search(board, depth, alpha, beta)
  nodes = nodes + 1
  if board.is_won then return -WIN - depth, -1 end
  if depth == 0 then return board.score, -1 end
  local options, best, choice = moves(board), -2 * WIN, -1
  if #options == 0 then return board.score, -1 end
  for _, column in ipairs(options) do
    local value = -search(play(board, column), depth - 1, -beta, -alpha)
    if value > best then best, choice = value, column end
    alpha = math.max(alpha, value)
    if alpha >= beta then break end
  end
  return best, choice
end

for game = 0, tonumber(arg[2]) - 1 do
  local board = { cells = copy({}, COLUMNS * ROWS), heights = copy({}, COLUMNS), turn = RED, score = 0, is_won = false }
  board = play(play(board, game % COLUMNS), math.floor(game / COLUMNS) % COLUMNS)
  local record = ""
  nodes = 0
  while not board.is_won and #moves(board) > 0 do
    local _, column = search(board, tonumber(arg[1]), -2 * WIN, 2 * WIN)
    board, record = play(board, column), record .. column
  end
  print(string.format("%s %d", record, nodes))
end
