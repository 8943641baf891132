package ruby

import (
	"math"
	"strings"
	"time"

	"github.com/lestrrat-go/strftime"
)

func formatTime(t time.Time) string {
	if t.Location() == time.UTC {
		return t.Format("2006-01-02 15:04:05 UTC")
	}
	return t.Format("2006-01-02 15:04:05 -0700")
}

func addSeconds(t time.Time, seconds float64) time.Time {
	whole, fraction := math.Modf(seconds)
	return time.Unix(t.Unix()+ToInt(whole), int64(t.Nanosecond())+int64(math.Round(fraction*1e6))*1e3).In(t.Location())
}

func civilTime(c *Call, zone *time.Location) Value {
	part := func(i int, fallback int64) int { return int(ToInt(c.Or(i, fallback))) }
	return time.Date(int(c.Int(0)), time.Month(part(1, 1)), part(2, 1), part(3, 0), part(4, 0), part(5, 0), 0, zone)
}

func parseTime(c *Call) Value {
	text := strings.NewReplacer("/", "-", " UTC", "Z", " +", "+", " -", "-", " ", "T").Replace(strings.TrimSpace(c.Text(0)))
	for _, clock := range []string{"T15:04:05Z07:00", "T15:04:05Z0700", "T15:04:05", "T15:04", ""} {
		if t, err := time.ParseInLocation("2006-01-02"+clock, text, time.Local); err == nil {
			return t
		}
	}
	Raise(ArgumentError, "cannot read the time %.60q; write it as 2024-01-31 18:30:00", c.Text(0))
	return nil
}

func timeStatics() Methods {
	return Methods{
		"now": func(c *Call) Value { return c.world.Now() },
		"at":  func(c *Call) Value { return addSeconds(time.Unix(0, 0), ToFloat(c.Arg(0))) },
		"new local mktime": func(c *Call) Value {
			if c.Len() == 0 {
				return c.world.Now()
			}
			return civilTime(c, time.Local)
		},
		"utc gm":        func(c *Call) Value { return civilTime(c, time.UTC) },
		"parse iso8601": parseTime,
	}
}

func timeMethods() Methods {
	self := func(c *Call) time.Time { return c.Self.(time.Time) }
	seconds := func(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }
	methods := Methods{
		"to_i":              func(c *Call) Value { return self(c).Unix() },
		"to_f":              func(c *Call) Value { return seconds(self(c)) },
		"utc getutc gmtime": func(c *Call) Value { return self(c).UTC() },
		"localtime":         func(c *Call) Value { return self(c).Local() },
		"iso8601":           func(c *Call) Value { return NewString(self(c).Format(time.RFC3339)) },
		"+":                 func(c *Call) Value { return addSeconds(self(c), ToFloat(c.Arg(0))) },
		"-": func(c *Call) Value {
			if earlier, ok := c.Arg(0).(time.Time); ok {
				return self(c).Sub(earlier).Seconds()
			}
			return addSeconds(self(c), -ToFloat(c.Arg(0)))
		},
		"strftime": func(c *Call) Value {
			format := strings.NewReplacer("%%", "%%", "%3N", "%L").Replace(c.Text(0))
			text, err := strftime.Format(format, self(c), strftime.WithMilliseconds('L'), strftime.WithUnixSeconds('s'))
			if err != nil {
				Raise(ArgumentError, "%v", err)
			}
			return NewString(text)
		},
	}
	for name, part := range map[string]func(time.Time) int{
		"year": time.Time.Year, "month mon": func(t time.Time) int { return int(t.Month()) }, "day mday": time.Time.Day,
		"hour": time.Time.Hour, "min": time.Time.Minute, "sec": time.Time.Second, "nsec": time.Time.Nanosecond,
		"usec": func(t time.Time) int { return t.Nanosecond() / 1000 }, "yday": time.Time.YearDay,
		"wday": func(t time.Time) int { return int(t.Weekday()) },
	} {
		methods[name] = func(c *Call) Value { return int64(part(self(c))) }
	}
	return methods
}
