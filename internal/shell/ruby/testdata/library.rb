# Each example ends at "#=>", followed by what Ruby shows for it or by the class of its error.
[255.to_s(16), 65.chr, 5.even?, 5.succ, -5.abs, 7.divmod(-2), 6 & 3, 6 | 1, ~5, 256 >> 4, 15.clamp(1, 9)] #=> ["ff", "A", false, 6, 5, [-4, -1], 2, 7, -6, 16, 9]
[2.5.round, 2.567.round(2), 1250.round(-2), -2.5.floor, 2.1.ceil, 3.9.to_i, 1.fdiv(4), 1 == 1.0] #=> [3, 2.57, 1300, -3, 3, 3, 0.25, true]
[3.times.to_a, 1.upto(3).to_a, 3.downto(1).to_a, 1.step(7, 3).to_a, (0...6).step(2).to_a] #=> [[0, 1, 2], [1, 2, 3], [3, 2, 1], [1, 4, 7], [0, 2, 4]]
[('x'..'z').to_a, ('08'..'11').to_a, ('ay'...'bb').to_a, ('b'..'a').to_a] #=> [["x", "y", "z"], ["08", "09", "10", "11"], ["ay", "az", "ba"], []]
[(1..5).size, (1...5).include?(5), (1..5).last(2), (1..Float::INFINITY).first(2), (1..4).sum] #=> [5, false, [4, 5], [1, 2], 10]
['az'.succ, 'Zz'.succ, 'row-99'.succ, '1.9'.succ] #=> ["ba", "AAa", "row-100", "2.0"]
['12ab'.to_i, 'ff'.to_i(16), '-1_0'.to_i, 'x'.to_i, '1.5kg'.to_f, '0x1F'.hex] #=> [12, 255, -10, 0, 1.5, 31]
s = 'héllo'; [s.size, s.bytesize, s[1], s[1, 2], s[1..-2], s[-1], s[9], s[5, 1], s.reverse, s.upcase, s.index('l')] #=> [5, 6, "é", "él", "éll", "o", nil, "", "olléh", "HÉLLO", 2]
['7'.rjust(3, '0'), 'a'.ljust(4, 'xy'), 'a'.center(4), " a \n".strip, "a\r\n".chomp, 'ab'.chop, 'aB'.capitalize] #=> ["007", "axyx", " a  ", "a", "a", "a", "Ab"]
[' a  b '.split, 'a,b,,c,,'.split(','), 'a,b,'.split(',', -1), 'a:b:c'.split(':', 2), 'abc'.split(''), 'a1b'.split(/\d/), ',a'.split(',')] #=> [["a", "b"], ["a", "b", "", "c"], ["a", "b", ""], ["a", "b:c"], ["a", "b", "c"], ["a", "b"], ["", "a"]]
['a.b.c'.sub('.', '-'), 'a.b.c'.gsub('.', ''), 'k=v'.sub(/(\w)=(\w)/, '\2=\1'), 'a1b2'.gsub(/\d/) { |d| d.to_i * 2 }] #=> ["a-b.c", "abc", "v=k", "a2b4"]
['hello'.tr('a-y', 'b-z'), 'hello'.delete('l'), 'hello'.count('lo'), 'aabb'.squeeze, 'a-b-c'.rpartition('-')] #=> ["ifmmp", "heo", 3, "ab", ["a-b", "-", "c"]]
['t_1' =~ /_(\d)/, $1, 'a' !~ /b/, 'AB'.match?(/b/i), 'x=1'.match(/(?<k>\w)=/)[:k], 'r12'[/\d+/], 'a1b22'.scan(/\d+/)] #=> [1, "1", true, true, "x", "12", ["1", "22"]]
['abc'.start_with?('x', 'a'), 'abc'.end_with?('b'), 'abc'.include?('bc'), 'a' <=> 'b', 'a' * 3, 'a'.ord] #=> [true, false, true, -1, "aaa", 97]
s = 'a'; t = s; s << 'b'; s.upcase!; s[0] = 'x'; [t, s.strip!] #=> ["xB", nil]
'%05d|%-4s|%x|%.2f|%+d|%3s|%%|%08.3f|%b|%c|%e' % [42, 'a', 255, 1.005, 1, :b, 3.14159, 5, 65, 1234.5] #=> "00042|a   |ff|1.00|+1|  b|%|0003.142|101|A|1.234500e+03"
[format('%<n>03d %{s}', n: 7, s: 'x'), '%d' % '12', '%s' % nil, '%02x' % 10] #=> ["007 x", "12", "", "0a"]
'%d %d' % [1] #=> ArgumentError
[[258].pack('N'), [-2].pack('q>'), ['ff00'].pack('H*'), [1, 2].pack('C*')] #=> ["\x00\x00\x01\x02", "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFE", "\xFF\x00", "\x01\x02"]
["\xFF\xFE".unpack('s>'), "\x01\x00".unpack('v'), 'ab'.unpack('H*'), [1.5].pack('G').unpack('G')] #=> [[-2], [1], ["6162"], [1.5]]
a = [1, 2, 3, 4]; [a[0], a[-1], a[9], a[1, 2], a[1..-1], a[4, 1], a.first(2), a.last, a.take(1), a.drop(3)] #=> [1, 4, nil, [2, 3], [2, 3, 4], [], [1, 2], 4, [1], [4]]
[[1, 2] + [3], [1, 2, 1] - [1], [1, 2] & [2, 3], [1] | [1, 2], [0] * 2, [1, [2, [nil]]].flatten.compact] #=> [[1, 2, 3], [2], [2], [1, 2], [0, 0], [1, 2]]
a = [1, 2]; a.push(3).unshift(0); a[5] = 9; a.insert(1, 7); [a.pop, a.shift, a.delete(2), a.delete_at(0), a] #=> [9, 0, 2, 7, [1, 3, nil]]
a = [3, 1, 2]; a.sort!; a.map! { |v| v * 2 }; a.delete_if { |v| v == 4 }; [a, a.reject! { false }] #=> [[2, 6], nil]
a = %w[bb a ccc]; [a.sort, a.sort_by(&:size), a.sort { |x, y| y <=> x }, a.max, a.min_by(&:size), a.minmax] #=> [["a", "bb", "ccc"], ["a", "bb", "ccc"], ["ccc", "bb", "a"], "ccc", "a", ["a", "ccc"]]
a = (1..4); [a.select(&:even?), a.reject(&:even?), a.find { |v| v > 2 }, a.count(&:odd?), a.partition(&:odd?)] #=> [[2, 4], [1, 3], 3, 2, [[1, 3], [2, 4]]]
a = [1, 2, 3]; [a.inject(:+), a.inject(10) { |s, v| s + v }, a.reduce(2, :*), a.any? { |v| v > 2 }, a.all?, a.none?, a.index(2)] #=> [6, 16, 12, true, true, false, 1]
a = [1, 2, 3]; [a.each_slice(2).to_a, a.each_cons(2).to_a, a.zip([4, 5]), a.flat_map { |v| [v, v] }.uniq] #=> [[[1, 2], [3]], [[1, 2], [2, 3]], [[1, 4], [2, 5], [3, nil]], [1, 2, 3]]
[%w[a b].each_with_index.map { |v, i| v * (i + 1) }, %w[a b].map.with_index(1) { |v, i| "#{i}#{v}" }] #=> [["a", "bb"], ["1a", "2b"]]
[%w[t1 u t2].grep(/^t/), [1, 2, 3].take_while { |v| v < 3 }, [1, 2, 3].drop_while { |v| v < 3 }, [1].product([2, 3])] #=> [["t1", "t2"], [1, 2], [3], [[1, 2], [1, 3]]]
[(1..4).group_by(&:odd?), [[1, 2]].to_h, %w[a].each_with_object({}) { |v, h| h[v] = 1 }, Array.new(2) { |i| i }] #=> [{true=>[1, 3], false=>[2, 4]}, {1=>2}, {"a"=>1}, [0, 1]]
h = {'a' => 1, 'b' => 2}; [h['a'], h['z'], h.keys, h.values, h.key?('b'), h.fetch('z', 0), h.map { |k, v| k * v }] #=> [1, nil, ["a", "b"], [1, 2], true, 0, ["a", "bb"]]
h = {'a' => 1, 'b' => 2}; [h.merge('a' => 3), h.select { |_, v| v > 1 }, h.invert, h.sort_by { |_, v| -v }.first] #=> [{"a"=>3, "b"=>2}, {"b"=>2}, {1=>"a", 2=>"b"}, ["b", 2]]
h = {1 => 1, 2 => 2, 3 => 3}; h.delete(1); h.delete(2); h[1] = 0; h #=> {3=>3, 1=>0}
h = Hash.new(0); %w[a b a].each { |k| h[k] += 1 }; h #=> {"a"=>2, "b"=>1}
h = Hash.new { |all, k| all[k] = [] }; h[[1]] << 2; h[[1]] #=> [2]
{}.fetch(:absent) #=> KeyError
t = Time.utc(2020, 2, 29, 23, 59, 58); [t.to_i, (t + 2).strftime('%Y%m%d-%H:%M:%S.%L'), t.month, t - (t - 1.5), t] #=> [1583020798, "20200301-00:00:00.000", 2, 1.5, 2020-02-29 23:59:58 UTC]
require 'time'; [Time.parse('2020-01-02 03:04:05 +0100').to_i, Time.at(86400).utc.iso8601] #=> [1577930645, "1970-01-02T00:00:00Z"]
require 'digest'; Digest::MD5.hexdigest('a').to_i(16) % 97 #=> 61
require 'json'; {'a' => [1, nil, "<\n"], b: 2.0}.to_json #=> "{\"a\":[1,null,\"<\\n\"],\"b\":2.0}"
[Array.new(50) { rand(3..4) }.uniq.sort, [7].sample, Math.sqrt(16), 1.is_a?(Numeric), 'a'.class] #=> [[3, 4], 7, 4.0, true, String]
