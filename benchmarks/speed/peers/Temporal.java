import static org.apache.uima.fit.factory.AnalysisEngineFactory.createEngineDescription;
import static org.apache.uima.fit.util.JCasUtil.select;

import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.ctakes.assertion.medfacts.cleartk.*;
import org.apache.ctakes.chunker.ae.Chunker;
import org.apache.ctakes.clinicalpipeline.ClinicalPipelineFactory;
import org.apache.ctakes.context.tokenizer.ae.ContextDependentTokenizerAnnotator;
import org.apache.ctakes.core.ae.*;
import org.apache.ctakes.dependency.parser.ae.*;
import org.apache.ctakes.postagger.POSTagger;
import org.apache.ctakes.temporal.ae.*;
import org.apache.ctakes.typesystem.type.relation.TemporalTextRelation;
import org.apache.ctakes.typesystem.type.textsem.*;
import org.apache.uima.analysis_engine.AnalysisEngine;
import org.apache.uima.fit.factory.AggregateBuilder;
import org.apache.uima.jcas.JCas;
import org.apache.uima.jcas.tcas.Annotation;

/**
 * cTAKES's DefaultTemporalPipeline without its dictionary lookup. Takes a folder of 0.txt, 1.txt and so on,
 * and their number, and writes beside each a .tsv file of its CPU time, events, times and links.
 */
public class Temporal {
  private static final String MODEL = "/org/apache/ctakes/temporal/models/%s/model.jar";

  public static void main(String[] args) throws Exception {
    AnalysisEngine engine = pipeline();
    JCas note = engine.newJCas();
    // The thread's time leaves out the JVM's compiler and garbage collector, in cTAKES's favour.
    var clock = ManagementFactory.getThreadMXBean();
    for (int number = 0; number < Integer.parseInt(args[1]); number++) {
      String text = Files.readString(Path.of(args[0], number + ".txt"));
      long started = clock.getCurrentThreadCpuTime();
      note.reset();
      note.setDocumentText(text);
      engine.process(note);
      try (var out = new PrintWriter(Path.of(args[0], number + ".tsv").toFile())) {
        row(out, "seconds", (clock.getCurrentThreadCpuTime() - started) / 1e9);
        write(out, note);
      }
    }
  }

  private static AnalysisEngine pipeline() throws Exception {
    var steps = new AggregateBuilder();
    steps.add(SimpleSegmentAnnotator.createAnnotatorDescription());
    steps.add(SentenceDetector.createAnnotatorDescription());
    steps.add(TokenizerAnnotatorPTB.createAnnotatorDescription());
    steps.add(ContextDependentTokenizerAnnotator.createAnnotatorDescription());
    steps.add(POSTagger.createAnnotatorDescription());
    steps.add(Chunker.createAnnotatorDescription());
    steps.add(ClinicalPipelineFactory.getStandardChunkAdjusterAnnotator());
    steps.add(ClearNLPDependencyParserAE.createAnnotatorDescription());
    steps.add(createEngineDescription(ClearNLPSemanticRoleLabelerAE.class));
    // Ahead of the assertions, which with no dictionary would otherwise have nothing to classify.
    steps.add(EventAnnotator.createAnnotatorDescription());
    steps.add(PolarityCleartkAnalysisEngine.createAnnotatorDescription());
    steps.add(UncertaintyCleartkAnalysisEngine.createAnnotatorDescription());
    steps.add(HistoryCleartkAnalysisEngine.createAnnotatorDescription());
    steps.add(ConditionalCleartkAnalysisEngine.createAnnotatorDescription());
    steps.add(GenericCleartkAnalysisEngine.createAnnotatorDescription());
    steps.add(SubjectCleartkAnalysisEngine.createAnnotatorDescription());
    steps.add(BackwardsTimeAnnotator.createAnnotatorDescription(MODEL.formatted("timeannotator")));
    steps.add(DocTimeRelAnnotator.createAnnotatorDescription(MODEL.formatted("doctimerel")));
    steps.add(createEngineDescription(
        EventTimeRelationAnnotator.class, "classifierJarPath", MODEL.formatted("eventtime")));
    steps.add(EventEventRelationAnnotator.createAnnotatorDescription(MODEL.formatted("eventevent")));
    return steps.createAggregate();
  }

  private static void write(PrintWriter out, JCas note) {
    for (EventMention event : select(note, EventMention.class)) {
      String docTimeRel = event.getEvent().getProperties().getDocTimeRel();
      row(out, "event", span(event), event.getPolarity() < 0 ? "NEG" : "POS", docTimeRel);
    }
    for (TimeMention time : select(note, TimeMention.class)) {
      row(out, "time", span(time));
    }
    for (TemporalTextRelation link : select(note, TemporalTextRelation.class)) {
      Annotation source = link.getArg1().getArgument(), target = link.getArg2().getArgument();
      row(out, "link", span(source), link.getCategory(), span(target));
    }
  }

  /** In code points, where UIMA counts UTF-16 units. An event and a time may have the same offsets. */
  private static String span(Annotation mark) {
    String text = mark.getCAS().getDocumentText();
    int start = text.codePointCount(0, mark.getBegin()), end = text.codePointCount(0, mark.getEnd());
    return (mark instanceof TimeMention ? "t" : "e") + ":" + start + ":" + end;
  }

  private static void row(PrintWriter out, Object... cells) {
    out.println(Stream.of(cells).map(String::valueOf).collect(Collectors.joining("\t")));
  }
}
