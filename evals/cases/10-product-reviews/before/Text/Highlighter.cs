using System.Net;
using System.Text.RegularExpressions;

namespace Market.Text;

public static class Highlighter
{
    public static string ToHtml(string source, string? term)
    {
        if (string.IsNullOrWhiteSpace(term))
        {
            return source;
        }

        // Tags and entities in the source are matched first and passed through whole.
        var pattern = $@"<[^>]*>|&#?\w+;|(?<hit>{Regex.Escape(WebUtility.HtmlEncode(term))})";
        return Regex.Replace(
            source,
            pattern,
            m => m.Groups["hit"].Success ? $"<mark>{m.Value}</mark>" : m.Value,
            RegexOptions.IgnoreCase,
            TimeSpan.FromSeconds(1));
    }
}
