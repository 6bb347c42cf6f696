<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.accelerator</groupId>
    <artifactId>accelerator-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>accelerator-examples</artifactId>
  <name>accelerator-examples</name>
  <description>Small programs that show the library at work.</description>

  <properties>
    <jcuda.version>12.6.0</jcuda.version>
    <arrow.version>19.0.0</arrow.version>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>accelerator-api</artifactId>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>accelerator-null</artifactId>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>accelerator-cuda</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>accelerator-opencl</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>accelerator-sim</artifactId>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>accelerator-transfer</artifactId>
    </dependency>
    <dependency>
      <!-- Only for "ChannelCheck timing", which runs the command's ping-pong. -->
      <groupId>io.accelerator</groupId>
      <artifactId>accelerator-cli</artifactId>
      <exclusions>
        <exclusion>
          <groupId>org.junit.jupiter</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>net.java.dev.jna</groupId>
      <artifactId>jna-jpms</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <version>1.18.0</version>
    </dependency>
    <dependency>
      <groupId>org.jcuda</groupId>
      <artifactId>jcuda</artifactId>
      <version>${jcuda.version}</version>
      <exclusions>
        <!-- Its pom asks for this machine's natives, which most machines do not have. -->
        <exclusion>
          <groupId>org.jcuda</groupId>
          <artifactId>jcuda-natives</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.jcuda</groupId>
      <artifactId>jcuda-natives</artifactId>
      <version>${jcuda.version}</version>
      <classifier>linux-x86_64</classifier>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>arrow-memory-core</artifactId>
      <version>${arrow.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>arrow-memory-unsafe</artifactId>
      <version>${arrow.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <!-- Arrow's classes carry these annotations, and javac warns when it cannot read them. -->
      <groupId>org.checkerframework</groupId>
      <artifactId>checker-qual</artifactId>
      <version>3.49.5</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-buffer</artifactId>
      <version>4.2.21.Final</version>
    </dependency>
    <dependency>
      <!-- Arrow and Netty log through SLF4J, which complains when nothing listens. -->
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>2.0.17</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>fixtures</artifactId>
    </dependency>
    <dependency>
      <groupId>org.commonmark</groupId>
      <artifactId>commonmark</artifactId>
      <version>0.33.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Arrow reaches into java.nio. -->
          <argLine>${argLine} --add-opens=java.base/java.nio=ALL-UNNAMED --enable-native-access=ALL-UNNAMED</argLine>
          <environmentVariables>
            <!-- A race fails any test that opens the simulator in this JVM. -->
            <ACCELERATOR_SIM_HAZARDS>fail</ACCELERATOR_SIM_HAZARDS>
            <POCL_CACHE_DIR>${project.build.directory}/pocl-cache</POCL_CACHE_DIR>
          </environmentVariables>
        </configuration>
      </plugin>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <configuration>
          <java>
            <includes>
              <include>src/**/*.java</include>
            </includes>
          </java>
        </configuration>
      </plugin>
      <plugin>
        <!-- Writes target/classpath, with which a shell can run any example. -->
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.directory}/classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
