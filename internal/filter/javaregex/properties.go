package javaregex

import (
	"strings"
	"unicode"
)

// property returns the class \p{name}, or nil if there is none.
func property(name string, flags Flags) set {
	if key, value, found := strings.Cut(name, "="); found {
		switch strings.ToLower(key) {
		case "sc", "script":
			return script(value)
		case "blk", "block":
			return block(value)
		case "gc", "general_category":
			return category(value, flags)
		}
		return nil
	}
	if rest, found := strings.CutPrefix(name, "In"); found {
		return block(rest)
	}
	if rest, found := strings.CutPrefix(name, "Is"); found {
		if s := unicodeClass(strings.ToUpper(rest), flags); s != nil {
			return s
		}
		if s := category(rest, flags); s != nil {
			return s
		}
		return script(rest)
	}
	if s := posixClass(name, flags); s != nil {
		if flags&UnicodeClasses != 0 && name != "ASCII" {
			return unicodeClass(strings.ToUpper(name), flags)
		}
		return s
	}
	if rest, found := strings.CutPrefix(name, "java"); found {
		return characterClass(rest, flags)
	}
	return category(name, flags)
}

func posixClass(name string, flags Flags) set {
	if flags&CaseInsensitive != 0 && (name == "Lower" || name == "Upper") {
		name = "Alpha"
	}
	switch name {
	case "Lower":
		return ranges("az")
	case "Upper":
		return ranges("AZ")
	case "ASCII":
		return ranges("\x00\x7f")
	case "Alpha":
		return ranges("azAZ")
	case "Digit":
		return ranges("09")
	case "Alnum":
		return ranges("azAZ09")
	case "Punct":
		return ranges("!/:@[`{~")
	case "Graph":
		return ranges("!~")
	case "Print":
		return ranges(" ~")
	case "Blank":
		return ranges("  \t\t")
	case "Cntrl":
		return ranges("\x00\x1f\x7f\x7f")
	case "XDigit":
		return ranges("09afAF")
	case "Space":
		return ranges("  \t\r")
	}
	return nil
}

func category(name string, flags Flags) set {
	if name == "LC" || flags&CaseInsensitive != 0 && (name == "Lu" || name == "Ll" || name == "Lt") {
		return tables(unicode.Lu, unicode.Ll, unicode.Lt)
	}
	switch name {
	case "LD":
		return tables(unicode.L, unicode.Nd)
	case "L1":
		return set{{0, unicode.MaxLatin1}}
	case "all":
		return set{}.not()
	}
	if table := unicode.Categories[name]; table != nil {
		return tables(table)
	}
	return nil
}

// unicodeClass returns a binary property or the Unicode form of a POSIX class, by its name in upper case.
func unicodeClass(name string, flags Flags) set {
	switch name = strings.ReplaceAll(name, "_", ""); name {
	case "LOWER", "LOWERCASE", "UPPER", "UPPERCASE", "TITLECASE":
		return caseClass(name[0], flags)
	case "ALPHA", "ALPHABETIC":
		return tables(unicode.L, unicode.Nl, unicode.Other_Alphabetic)
	case "ALNUM":
		return unicodeClass("ALPHA", 0).or(tables(unicode.Nd))
	case "WORD":
		return unicodeClass("ALNUM", 0).or(tables(unicode.M, unicode.Pc, unicode.Join_Control))
	case "LETTER":
		return tables(unicode.L)
	case "DIGIT":
		return tables(unicode.Nd)
	case "XDIGIT", "HEXDIGIT":
		return tables(unicode.Nd, unicode.Hex_Digit)
	case "IDEOGRAPHIC":
		return tables(unicode.Ideographic)
	case "PUNCT", "PUNCTUATION":
		return tables(unicode.P)
	case "CNTRL", "CONTROL":
		return tables(unicode.Cc)
	case "SPACE", "WHITESPACE":
		return tables(unicode.White_Space)
	case "BLANK":
		return tables(unicode.Zs).or(ranges("\t\t"))
	case "GRAPH":
		return tables(unicode.Z, unicode.Cc, unicode.Cs, unicode.Cn).not()
	case "PRINT":
		return unicodeClass("GRAPH", 0).or(tables(unicode.Zs))
	case "JOINCONTROL":
		return tables(unicode.Join_Control)
	case "NONCHARACTERCODEPOINT":
		return tables(unicode.Noncharacter_Code_Point)
	case "ASSIGNED":
		return tables(unicode.Cn).not()
	}
	return nil
}

// caseClass returns the characters in lower, upper or title case, by that word's initial.
func caseClass(initial byte, flags Flags) set {
	switch {
	case flags&CaseInsensitive != 0:
		return caseClass('L', 0).or(caseClass('U', 0)).or(caseClass('T', 0))
	case initial == 'L':
		return tables(unicode.Ll, unicode.Other_Lowercase)
	case initial == 'U':
		return tables(unicode.Lu, unicode.Other_Uppercase)
	default:
		return tables(unicode.Lt)
	}
}

// characterClass returns the class named after a method of java.lang.Character.
func characterClass(name string, flags Flags) set {
	switch name {
	case "LowerCase", "UpperCase", "TitleCase", "Alphabetic", "Ideographic", "Letter", "Digit":
		return unicodeClass(strings.ToUpper(name), flags)
	case "LetterOrDigit":
		return category("LD", 0)
	case "Defined":
		return unicodeClass("ASSIGNED", 0)
	case "SpaceChar":
		return tables(unicode.Z)
	case "ISOControl":
		return tables(unicode.Cc)
	case "Whitespace":
		return tables(unicode.Z).and(ranges("\u00a0\u00a0\u2007\u2007\u202f\u202f").not()).or(ranges("\t\r\x1c\x1f"))
	}
	return nil
}

func script(name string) set {
	for known, table := range unicode.Scripts {
		if strings.EqualFold(known, name) {
			return tables(table)
		}
	}
	return nil
}

// block knows the blocks in common use. Go has no table of them.
func block(name string) set {
	bounds, found := map[string]interval{
		"BASICLATIN": {0, 0x7F}, "LATIN1SUPPLEMENT": {0x80, 0xFF}, "LATINEXTENDEDA": {0x100, 0x17F},
		"LATINEXTENDEDB": {0x180, 0x24F}, "COMBININGDIACRITICALMARKS": {0x300, 0x36F}, "GREEK": {0x370, 0x3FF},
		"CYRILLIC": {0x400, 0x4FF}, "ARMENIAN": {0x530, 0x58F}, "HEBREW": {0x590, 0x5FF}, "ARABIC": {0x600, 0x6FF},
		"DEVANAGARI": {0x900, 0x97F}, "THAI": {0xE00, 0xE7F}, "GENERALPUNCTUATION": {0x2000, 0x206F},
		"CURRENCYSYMBOLS": {0x20A0, 0x20CF}, "CJKSYMBOLSANDPUNCTUATION": {0x3000, 0x303F}, "HIRAGANA": {0x3040, 0x309F},
		"KATAKANA": {0x30A0, 0x30FF}, "CJKUNIFIEDIDEOGRAPHS": {0x4E00, 0x9FFF}, "HANGULSYLLABLES": {0xAC00, 0xD7AF},
		"HALFWIDTHANDFULLWIDTHFORMS": {0xFF00, 0xFFEF}, "EMOTICONS": {0x1F600, 0x1F64F},
	}[strings.NewReplacer(" ", "", "_", "", "-", "").Replace(strings.ToUpper(name))]
	if !found {
		return nil
	}
	return set{bounds}
}
