using HelpCenter.Data;
using Microsoft.EntityFrameworkCore;

namespace HelpCenter.Articles;

public sealed record ArticleHit(int Id, string Title);

public sealed class ArticleSearch(HelpDbContext db)
{
    public async Task<IReadOnlyList<ArticleHit>> SearchAsync(string term, CancellationToken ct)
    {
        if (string.IsNullOrWhiteSpace(term))
        {
            return [];
        }

        return await db.Articles
            .Where(a => a.Title.Contains(term))
            .Where(a => a.IsPublished)
            .OrderBy(a => a.Title)
            .Select(a => new ArticleHit(a.Id, a.Title))
            .Take(20)
            .ToListAsync(ct);
    }
}
