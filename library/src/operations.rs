//! The table of operations. To add one, add its row.

/// Calls the macro `$consumer` with every operation, grouped by the path of its handler:
///
/// ```text
/// Case = pub fn name(&mut evaluation, param: Type, …) -> Type where Fallible => body;
/// ```
///
/// - `pub` makes it a method in the ribo language, on the type of its first parameter.
/// - `&mut evaluation` is only for a body that needs the host or the store.
/// - The types are those of [`types`](crate::types), which also says what the body takes and gives.
/// - `where` names its [`Behaviour`](crate::Behaviour), which is `Total` otherwise.
/// - The body is a Rust expression, and may use `?`. It is compiled in the module `library` of
///   `ribo-runtime`, and calls a function there if it is longer than a line. A body whose cost
///   grows with its arguments reports that to `limits::work`.
///
/// The path, the name and the parameters' names are part of the IR, and so of stored programs.
#[macro_export]
macro_rules! for_each_operation {
    ($consumer:ident) => {
        $consumer! {
            "ribo/core" {
                /// Writes a line.
                Print = fn print(&mut evaluation, text: Text) -> Unit where Effect
                    => host::print(evaluation, text)?;
                /// Writes a line that is no part of the output, as to standard error.
                Eprint = fn eprint(&mut evaluation, text: Text) -> Unit where Effect
                    => host::eprint(evaluation, text)?;
                /// Stops the program with the code `failed`.
                Fail = fn fail(message: Text) -> Never where Fallible
                    => host::raise(codes::FAILED, message)?;
                /// Stops the program.
                Raise = fn raise(code: Text, message: Text) -> Never where Fallible
                    => host::raise(code, message)?;
            }
            "ribo/bits" {
                BitAnd = fn and(left: Int, right: Int) -> Int => left & right;
                BitOr = fn or(left: Int, right: Int) -> Int => left | right;
                BitXor = fn xor(left: Int, right: Int) -> Int => left ^ right;
                /// The count is taken modulo 64, as for the other shifts.
                ShiftLeft = fn shl(left: Int, right: Int) -> Int => left.wrapping_shl(right as u32);
                ShiftRight = fn shr(left: Int, right: Int) -> Int => left.wrapping_shr(right as u32);
                ShiftRightUnsigned = fn ushr(left: UInt, right: Int) -> UInt
                    => left.wrapping_shr(right as u32);
                CountOnes = fn count_ones(value: UInt) -> Int => value.count_ones().into();
                LeadingZeros = fn leading_zeros(value: UInt) -> Int => value.leading_zeros().into();
                TrailingZeros = fn trailing_zeros(value: UInt) -> Int => value.trailing_zeros().into();
                /// The low 64 bits of the quotient of a 128-bit number.
                DivideWide = fn udiv_wide(high: UInt, low: UInt, divisor: UInt) -> UInt where Fallible
                    => numbers::divide_wide(high, low, divisor)?;
            }
            "ribo/float" {
                FloatAbs = pub fn abs(value: Float) -> Float => value.abs();
                FloatSqrt = pub fn sqrt(value: Float) -> Float => value.sqrt();
                FloatFloor = pub fn floor(value: Float) -> Float => value.floor();
                FloatCeil = pub fn ceil(value: Float) -> Float => value.ceil();
                FloatRound = pub fn round(value: Float) -> Float => value.round();
                FloatExp = pub fn exp(value: Float) -> Float => libm::exp(value);
                FloatLn = pub fn ln(value: Float) -> Float => libm::log(value);
                FloatSin = pub fn sin(value: Float) -> Float => libm::sin(value);
                FloatCos = pub fn cos(value: Float) -> Float => libm::cos(value);
                FloatTan = pub fn tan(value: Float) -> Float => libm::tan(value);
                FloatAsin = pub fn asin(value: Float) -> Float => libm::asin(value);
                FloatAcos = pub fn acos(value: Float) -> Float => libm::acos(value);
                FloatAtan = pub fn atan(value: Float) -> Float => libm::atan(value);
                FloatAtan2 = pub fn atan2(y: Float, x: Float) -> Float => libm::atan2(y, x);
                FloatHypot = pub fn hypot(left: Float, right: Float) -> Float
                    => libm::hypot(left, right);
                FloatLog2 = pub fn log2(value: Float) -> Float => libm::log2(value);
                FloatLog10 = pub fn log10(value: Float) -> Float => libm::log10(value);
                FloatPow = pub fn pow(left: Float, right: Float) -> Float => libm::pow(left, right);
                FloatRem = fn rem(left: Float, right: Float) -> Float => libm::fmod(left, right);
                FloatMin = pub fn min(left: Float, right: Float) -> Float
                    => if left > right || left.is_nan() { right } else { left };
                FloatMax = pub fn max(left: Float, right: Float) -> Float
                    => if left < right || left.is_nan() { right } else { left };
            }
            "ribo/array" {
                /// Fails when out of range.
                ArraySlice = pub fn slice(array: Owned<[T]>, from: Int, to: Int) -> [T] where Fallible
                    => slices::of_array(array, from, to)?;
                /// Fails when out of range, as does the next.
                ArrayInsert = pub fn insert(array: Owned<[T]>, index: Int, item: Owned<T>) -> [T]
                    where Fallible => slices::insert(array, index, item)?;
                ArrayRemove = pub fn remove(array: Owned<[T]>, index: Int) -> [T] where Fallible
                    => slices::remove(array, index)?;
            }
            "ribo/text" {
                TextConcat = fn concat(left: Owned<Text>, right: Text) -> Text
                    => text::concat(left, right)?;
                /// In bytes.
                TextLen = pub fn len(text: Text) -> Int => text.len() as i64;
                TextChars = pub fn chars(text: Text) -> [Text] => pieces::chars(text)?;
                TextBytes = pub fn bytes(text: Text) -> [Int]
                    => characters::bytes(text.as_bytes())?;
                /// Fails when out of range.
                TextByte = pub fn byte(text: Text, index: Int) -> Int where Fallible
                    => slices::byte(text, index)?;
                /// The Unicode number of each character.
                TextCodes = pub fn codes(text: Text) -> [Int] => characters::codes(text)?;
                TextCount = fn count_chars(text: Text) -> Int => characters::count(text)?;
                /// The character with this Unicode number, or else the empty text.
                TextFromCode = fn from_code(code: Int) -> Text => characters::from_code(code)?;
                TextIsDigit = pub fn is_digit(text: Text) -> Bool
                    => characters::has_no(text, |it| !it.is_ascii_digit())?;
                TextIsAlphabetic = pub fn is_alphabetic(text: Text) -> Bool
                    => characters::has_no(text, |it| !it.is_alphabetic())?;
                TextIsWhitespace = pub fn is_whitespace(text: Text) -> Bool
                    => characters::has_no(text, |it| !it.is_whitespace())?;
                TextSplit = pub fn split(text: Text, separator: Text) -> [Text]
                    => pieces::split(text, separator)?;
                TextLines = pub fn lines(text: Text) -> [Text] => pieces::lines(text)?;
                TextWords = pub fn words(text: Text) -> [Text] => pieces::words(text)?;
                TextTrim = pub fn trim(text: Text) -> Text => text::trim(text, Ends::Both)?;
                TextTrimStart = pub fn trim_start(text: Text) -> Text => text::trim(text, Ends::Start)?;
                TextTrimEnd = pub fn trim_end(text: Text) -> Text => text::trim(text, Ends::End)?;
                /// The offset of the first occurrence, or else -1.
                TextFirst = fn first_offset(text: Text, part: Text) -> Int
                    => search::first(text, part)?.map_or(-1, |offset| offset as i64);
                /// The offset of the last occurrence, or else -1.
                TextLast = fn last_offset(text: Text, part: Text) -> Int
                    => search::last(text, part)?.map_or(-1, |offset| offset as i64);
                TextContains = pub fn contains(text: Text, part: Text) -> Bool
                    => search::contains(text, part)?;
                TextStartsWith = pub fn starts_with(text: Text, part: Text) -> Bool
                    => search::is_at(text, 0, part)?;
                TextEndsWith = pub fn ends_with(text: Text, part: Text) -> Bool
                    => search::is_at(text, text.len().saturating_sub(part.len()), part)?;
                TextReplace = pub fn replace(text: Text, from: Text, to: Text) -> Text
                    => text::replace(text, from, to)?;
                TextLower = pub fn lower(text: Text) -> Text => rewrite::lower(text)?;
                TextUpper = pub fn upper(text: Text) -> Text => rewrite::upper(text)?;
                /// Writes the text as a literal.
                TextQuote = fn quote(text: Text) -> Text => rewrite::quote(text)?;
                /// Fails when the count is negative.
                TextRepeat = pub fn repeat(text: Text, count: Int) -> Text where Fallible
                    => text::repeat(text, count)?;
                /// Fails when out of range or inside a character.
                TextSlice = pub fn slice(text: Text, from: Int, to: Int) -> Text where Fallible
                    => slices::of_text(text, from, to)?;
                TextJoin = pub fn join(parts: [Text], separator: Text) -> Text
                    => text::join(parts, separator)?;
                ParseInt = pub fn parse_int(text: Text) -> Option<Int> => text::parse(text)?;
                ParseFloat = pub fn parse_float(text: Text) -> Option<Float> => text::parse(text)?;
                /// Fails unless the base is from 2 to 36.
                ParseRadix = pub fn parse_radix(text: Text, base: Int) -> Option<Int> where Fallible
                    => text::parse_radix(text, base)?;
                TextSha256 = pub fn sha256(text: Text) -> Text => encodings::sha256(text)?;
                TextBase64 = pub fn base64(text: Text) -> Text => encodings::base64(text)?;
                ParseBase64 = pub fn parse_base64(text: Text) -> Option<Text>
                    => encodings::parse_base64(text)?;
                TextFromUtf8 = pub fn utf8(bytes: [Int]) -> Option<Text> where Fallible
                    => encodings::from_utf8(bytes)?;
                /// A signed integer, a float, a boolean or a text, by a format specification like
                /// Rust's. The empty specification gives the plain form.
                Format = fn format(value: Any, spec: Text) -> Text => format::format(value, spec, false)?;
                /// The same for an unsigned integer.
                FormatUnsigned = fn format_unsigned(value: Any, spec: Text) -> Text
                    => format::format(value, spec, true)?;
            }
            "ribo/dict" {
                DictNew = fn new() -> Dict<K, V> => value::Dict::new()?;
                DictLen = pub fn len(dict: Dict<K, V>) -> Int => dict.len() as i64;
                /// Fails when the key is absent.
                DictAt = fn get(dict: Dict<K, V>, key: K) -> V where Fallible => dict.get(key)?;
                DictContains = pub fn contains(dict: Dict<K, V>, key: K) -> Bool
                    => dict.find(key)?.is_some();
                DictInsert = pub fn insert(dict: Owned<Dict<K, V>>, key: Owned<K>, value: Owned<V>)
                    -> Dict<K, V> => dict.with(key, value)?;
                DictRemove = pub fn remove(dict: Owned<Dict<K, V>>, key: K) -> Dict<K, V>
                    => dict.without(key)?;
                DictKeys = pub fn keys(dict: Dict<K, V>) -> [K] => dict.keys()?;
                DictValues = pub fn values(dict: Dict<K, V>) -> [V] => dict.values()?;
            }
            // A decimal is two words, and `word` says which of the result's is wanted: 0 or 1.
            "ribo/decimal" {
                DecimalAdd = fn add(left_low: Int, left_high: Int, right_low: Int, right_high: Int, word: Int)
                    -> Int where Fallible
                    => decimals::apply('+', [left_low, left_high, right_low, right_high], word)?;
                DecimalSub = fn sub(left_low: Int, left_high: Int, right_low: Int, right_high: Int, word: Int)
                    -> Int where Fallible
                    => decimals::apply('-', [left_low, left_high, right_low, right_high], word)?;
                DecimalMul = fn mul(left_low: Int, left_high: Int, right_low: Int, right_high: Int, word: Int)
                    -> Int where Fallible
                    => decimals::apply('*', [left_low, left_high, right_low, right_high], word)?;
                DecimalDiv = fn div(left_low: Int, left_high: Int, right_low: Int, right_high: Int, word: Int)
                    -> Int where Fallible
                    => decimals::apply('/', [left_low, left_high, right_low, right_high], word)?;
                DecimalRem = fn rem(left_low: Int, left_high: Int, right_low: Int, right_high: Int, word: Int)
                    -> Int where Fallible
                    => decimals::apply('%', [left_low, left_high, right_low, right_high], word)?;
                /// Gives -1, 0 or 1.
                DecimalCompare = fn compare(left_low: Int, left_high: Int, right_low: Int, right_high: Int) -> Int
                    => from_words(left_low, left_high).cmp(&from_words(right_low, right_high)) as i64;
                DecimalRound = fn round(low: Int, high: Int, places: Int, word: Int) -> Int where Fallible
                    => decimals::round(from_words(low, high), places, false, word)?;
                DecimalRoundEven = fn round_even(low: Int, high: Int, places: Int, word: Int)
                    -> Int where Fallible => decimals::round(from_words(low, high), places, true, word)?;
                DecimalFromFloat = fn from_float(number: Float, word: Int) -> Int where Fallible
                    => decimals::from_float(number, word)?;
                DecimalToFloat = fn to_float(low: Int, high: Int) -> Float
                    => decimals::to_float(from_words(low, high));
                DecimalToInt = fn to_int(low: Int, high: Int) -> Int where Fallible
                    => decimals::to_integer(from_words(low, high), "an `Int`")?;
                DecimalToUInt = fn to_uint(low: Int, high: Int) -> UInt where Fallible
                    => decimals::to_integer(from_words(low, high), "a `UInt`")?;
                /// Both words, or none.
                DecimalParse = fn parse(text: Text) -> [Int] => decimals::parse(text)?;
                DecimalFormat = fn format(low: Int, high: Int, spec: Text) -> Text where Fallible
                    => format::decimal(from_words(low, high), spec)?;
            }
            // A date is its digits as one number, such as 20260131.
            "ribo/date" {
                DateNew = fn new(year: Int, month: Int, day: Int) -> Int where Fallible
                    => dates::packed(calendar::date(year, month, day)?)?;
                DateWeekday = fn weekday(ymd: Int) -> Int where Fallible
                    => calendar::unpack(ymd)?.weekday().to_monday_one_offset().into();
                DateAddDays = fn add_days(ymd: Int, days: Int) -> Int where Fallible
                    => dates::add(ymd, jiff::Span::new().try_days(days))?;
                DateAddMonths = fn add_months(ymd: Int, months: Int) -> Int where Fallible
                    => dates::add(ymd, jiff::Span::new().try_months(months))?;
                DateDaysBetween = fn days_between(from: Int, to: Int) -> Int where Fallible
                    => dates::days_between(from, to)?;
                /// The seconds since 1970 at which the day starts.
                DateStart = fn start(ymd: Int, zone: Text) -> Int where Fallible => dates::start(ymd, zone)?;
                DateShow = fn show(ymd: Int) -> Text where Fallible
                    => value::Text::new(&calendar::unpack(ymd)?.to_string())?;
                DateFormat = fn format(ymd: Int, format: Text) -> Text where Fallible
                    => dates::format(calendar::unpack(ymd)?.into(), format)?;
                /// Gives -1 for none, as does the next.
                DateParse = fn parse(text: Text) -> Int => dates::parsed_date(calendar::parse_date(text))?;
                DateParseAs = fn parse_as(text: Text, format: Text) -> Int
                    => dates::parsed_date(calendar::parse_date_as(text, format))?;
            }
            "ribo/time" {
                /// The zone's offset from UTC then, in seconds.
                TimeOffset = fn offset(seconds: Int, zone: Text) -> Int where Fallible
                    => dates::offset(seconds, zone)?;
                /// The zone that always has this offset.
                TimeZone = fn zone(offset: Int) -> Text where Fallible => dates::zone_name(offset)?;
                TimeDate = fn date(seconds: Int, zone: Text) -> Int where Fallible
                    => dates::local_date(seconds, zone)?;
                TimeShow = fn show(seconds: Int, nanos: Int, zone: Text) -> Text where Fallible
                    => value::Text::new(&calendar::show_time(seconds, nanos, zone)?)?;
                TimeFormat = fn format(seconds: Int, nanos: Int, zone: Text, format: Text) -> Text where Fallible
                    => dates::format(calendar::parts(seconds, nanos, zone)?, format)?;
                /// The seconds, the nanoseconds and the offset, or nothing; as does the next.
                TimeParse = fn parse(text: Text) -> [Int] => dates::parsed_time(calendar::parse_time(text))?;
                TimeParseAs = fn parse_as(text: Text, format: Text) -> [Int]
                    => dates::parsed_time(calendar::parse_time_as(text, format))?;
            }
            "ribo/regex" {
                /// Gives the pattern back, if it is one.
                RegexCheck = fn check(pattern: Text) -> Text where Fallible
                    => patterns::with(pattern, |_| Ok(pattern.clone()))?;
                RegexIsMatch = fn is_match(pattern: Text, text: Text) -> Bool where Fallible
                    => patterns::with(pattern, |matcher| matcher.is_match(text))?;
                RegexFind = fn find(pattern: Text, text: Text) -> Option<Text> where Fallible
                    => regex::find(pattern, text)?;
                RegexFindAll = fn find_all(pattern: Text, text: Text) -> [Text] where Fallible
                    => regex::find_all(pattern, text)?;
                /// Empty if there is no match.
                RegexCaptures = fn captures(&mut evaluation, pattern: Text, text: Text) -> [Text]
                    where Fallible => regex::captures(evaluation, pattern, text)?;
                RegexReplace = fn replace(pattern: Text, text: Text, with: Text) -> Text where Fallible
                    => regex::replace(pattern, text, with)?;
                RegexSplit = fn split(pattern: Text, text: Text) -> [Text] where Fallible
                    => regex::split(pattern, text)?;
            }
            // A descriptor is a signature whose result is `(Result<T, Text>, Json)`.
            "ribo/json" {
                /// Gives a `Result<T, Text>`, as does the next.
                JsonParse = fn parse(&mut evaluation, text: Text, descriptor: Any) -> Any where Fallible
                    => json::parse(evaluation, text, descriptor)?;
                JsonDecode = fn decode(&mut evaluation, value: Any, descriptor: Any) -> Any where Fallible
                    => json::decode(evaluation, value, descriptor)?;
                /// The `Json` of a `T`.
                JsonEncode = fn encode(&mut evaluation, value: Any, descriptor: Any) -> Any where Fallible
                    => json::encode(evaluation, value, descriptor)?;
                JsonWrite = fn write(&mut evaluation, value: Any) -> Text where Fallible
                    => json::write(evaluation, value)?;
            }
            "ribo/data" {
                /// Gives a value from outside the program the type that the descriptor names.
                DataCheck = fn check(&mut evaluation, value: Any, descriptor: Any, subject: Text)
                    -> Any where Fallible
                    => data::convert(evaluation, data::Direction::In, value, descriptor, subject)?;
                /// Prepares a value for a reader that does not know its type.
                DataExport = fn export(&mut evaluation, value: Any, descriptor: Any, subject: Text)
                    -> Any where Fallible
                    => data::convert(evaluation, data::Direction::Out, value, descriptor, subject)?;
            }
            "ribo/stream" {
                /// The next element that the host has for the parameter at this position, as an
                /// `Option`. The descriptor is a signature whose result is that type.
                StreamNext = fn next(&mut evaluation, parameter: Int, descriptor: Any) -> Any
                    where Effect => streams::next(evaluation, parameter, descriptor)?;
                /// Offers the host an element of the result, and tells whether it took it.
                StreamWrite = fn write(&mut evaluation, element: Any) -> Bool where Effect
                    => streams::write(evaluation, element)?;
            }
            "ribo/memory" {
                /// Reads a word of the bytes that the host lends.
                MemoryLoad = fn load(&mut evaluation, address: Int) -> Int where Effect
                    => host::memory(evaluation)?.load::<8>(address)?;
                MemoryLoadByte = fn load_byte(&mut evaluation, address: Int) -> Int where Effect
                    => host::memory(evaluation)?.load::<1>(address)?;
                MemoryStore = fn store(&mut evaluation, address: Int, value: Int) -> Unit where Effect
                    => host::memory(evaluation)?.store::<8>(address, value)?;
                MemoryStoreByte = fn store_byte(&mut evaluation, address: Int, value: Int)
                    -> Unit where Effect => host::memory(evaluation)?.store::<1>(address, value)?;
            }
        }
    };
}
