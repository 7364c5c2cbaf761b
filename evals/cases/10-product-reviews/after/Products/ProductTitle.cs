using System.Net;
using Market.Text;
using Microsoft.AspNetCore.Components;

namespace Market.Products;

public static class ProductTitle
{
    public static MarkupString Render(string title, string? term) =>
        new(Highlighter.ToHtml(WebUtility.HtmlEncode(title), term));
}
