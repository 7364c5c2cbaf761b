using Microsoft.EntityFrameworkCore;

namespace HelpCenter.Data;

public sealed class Article
{
    public int Id { get; set; }
    public required string Title { get; set; }
    public required string Body { get; set; }
    public bool IsPublished { get; set; }
}

// The articles table has a generated, GIN-indexed search_vector column (English, title and body).
public sealed class HelpDbContext(DbContextOptions<HelpDbContext> options) : DbContext(options)
{
    public DbSet<Article> Articles => Set<Article>();

    protected override void OnModelCreating(ModelBuilder modelBuilder) =>
        modelBuilder.Entity<Article>().ToTable("articles");
}
