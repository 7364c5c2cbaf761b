using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Routing;

namespace HelpCenter.Articles;

public static class ArticleEndpoints
{
    public static void MapArticles(this IEndpointRouteBuilder app)
    {
        app.MapGet("/articles", (string q, ArticleSearch search, CancellationToken ct) => search.SearchAsync(q, ct));
    }
}
