# Each example ends at "#=>", followed by what Ruby shows for it or by the class of its error.
[1_000, 0xff, 0b101, 017, 1e3, 2.5, -3, 1.5e-7, 1e20] #=> [1000, 255, 5, 15, 1000.0, 2.5, -3, 1.5e-07, 1.0e+20]
1 + 2 * 3 - 4 / 2 % 3 #=> 5
[-2 ** 2, 2 ** 3 ** 2, -7 / 2, -7 % 3, 7 % -3, 7.5 % 2, 7 / 2.0] #=> [-4, 512, -4, 2, -2, 1.5, 3.5]
[9223372036854775807 + 1, 2 ** 64 - 2 ** 64, 1 << 70] #=> [9223372036854775808, 0, 1180591620717411303424]
x = 5; [x -1, x - 1, x /5, x %2, x *2] #=> [4, 4, 1, 1, 10]
"\x41\101\u00e9\t\e\s\q" #=> "AAé\t\e q"
'a\'b\\c\n' #=> "a'b\\c\\n"
"\xFF".bytes #=> [255]
n = 2; "a#{n * 2}b#{"c#{n}"}#{}" #=> "a4bc2"
"#{[1, 2].map { |v| "<#{v}>" }.join('}')}" #=> "<1>}<2>"
'a' "b" 'c' #=> "abc"
[%w[a b  c], %i(x y), %q(a (b) #{c}), %Q|#{1}|, %(p)] #=> [["a", "b", "c"], [:x, :y], "a (b) \#{c}", "1", "p"]
text = <<~END + 'tail'
    one #{1 + 1}
      two
  END
text #=> "one 2\n  two\ntail"
raw = <<-'END'.lines.size
  #{not_run}
  END
raw #=> 1
{'a' => 1, b: 2, 3 => [4], "c": nil} #=> {"a"=>1, :b=>2, 3=>[4], :c=>nil}
h = {
  'a' => 1, # a comment
  'b' =>
    2,
}
h #=> {"a"=>1, "b"=>2}
=begin
not run
=end
1 + \
  2 #=> 3
[true ? 'a':'b', nil ? 1 : false ? 2 : 3] #=> ["a", 3]
[(nil or 1), (1 and nil), (not 1), !nil, nil || false, 1 && 2] #=> [1, nil, false, true, false, 2]
a, b = 1, 2; a, b = b, a; [a, b] #=> [2, 1]
a, *b, c = [1, 2, 3, 4]; [a, b, c] #=> [1, [2, 3], 4]
a = 1, 2; a #=> [1, 2]
a = nil; a ||= 1; a &&= a + 1; a **= 3; a #=> 8
a = [1, 2]; i = -1; a[i += 1] += 5; [a, i] #=> [[6, 2], 0]
y = 1 if false; y #=> nil
@n = 1; $m = 2; LIMIT = 3; def total; @n + $m + LIMIT; end; total #=> 6
if 1 > 2 then 'a' elsif 2 > 3 then 'b' else 'c' end #=> "c"
unless false
  'yes'
else
  'no'
end #=> "yes"
[1, 7, 'ab', 2.5, nil].map do |v|
  case v
  when 1, 2 then 'small'
  when 5..9 then 'large'
  when /b$/ then 'text'
  when Float then 'float'
  else 'other'
  end
end #=> ["small", "large", "text", "float", "other"]
case when false then 1 when true then 2 end #=> 2
i = 0; i += 1 while i < 5; i #=> 5
i = 9; begin i += 1 end until i > 0; i #=> 10
i = 0; s = 0; while true do i += 1; next if i.odd?; break if i > 6; s += i end; s #=> 12
s = []; for k, v in {'a' => 1} do s << k * (v + 1) end; [s, k] #=> [["aa"], "a"]
i = 0; loop { i += 1; break i * 2 if i == 3 } #=> 6
[1, 2, 3].map { |v| next 0 if v == 2; v } #=> [1, 0, 3]
v = 1; [5].each { |v| v += 1 }; v #=> 1
[1].each { inner = 1 }; inner #=> NameError
[[1, [2, 3]]].map { |a, (b, c)| a + b * c } #=> [7]
begin
  (1..3)
    .map { |v| v * 2 }
    .sum
end #=> 12
def greet(name, mark = '!', *rest) "#{name}#{mark}#{rest.size}" end
[greet('a'), greet('a', '?', 1, 2), (greet *%w[x y])] #=> ["a!0", "a?2", "xy0"]
def one(a) a end; one 1, 2 #=> ArgumentError
def options(a, h = {}) h end; options 1, 'k' => 2, b: 3 #=> {"k"=>2, :b=>3}
def first_even(list) list.each { |v| return v if v.even? }; nil end; first_even [1, 4, 6] #=> 4
def twice; block_given? ? [yield(1), yield(2)] : 'none' end; [twice { |v| v * 3 }, twice] #=> [[3, 6], "none"]
def apply(v, &block) block.call(v) end; apply 2 do |v| v + 1 end #=> 3
def fib(n) n < 2 ? n : fib(n - 1) + fib(n - 2) end; fib 15 #=> 610
outer = 1; def peek; outer end; peek #=> NameError
double = ->(v) { return v * 2 }; [double.call(2), double.(3), [4].map(&double)] #=> [4, 6, [8]]
def count(v) v.size end; count = count 'abc'; count #=> 3
log = []
begin
  raise ArgumentError, 'bad'
rescue TypeError
  log << 'wrong'
rescue ArgumentError, KeyError => e
  log << e.message << e.class
else
  log << 'else'
ensure
  log << 'end'
end
log #=> ["bad", ArgumentError, "end"]
tries = 0; begin; tries += 1; raise 'again' if tries < 3; tries; rescue; retry; end #=> 3
v = Integer('x') rescue -1; v #=> -1
def safe; 1 / 0; rescue ZeroDivisionError => e; e.message; end; safe #=> "divided by 0"
[nil&.size, 'ab'&.size, defined?(nothing), defined?(puts)] #=> [nil, 2, nil, "method"]
'a' + 1 #=> TypeError
nil.size #=> NoMethodError
Missing #=> NameError
1 < 'a' #=> ArgumentError
